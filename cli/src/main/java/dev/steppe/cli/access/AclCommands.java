package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.model.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "acl",
        description = "Manage tokens, and the policies and roles that give them rights.",
        subcommands = {
            AclCommands.Bootstrap.class,
            AclTokenCommands.class,
            AclPolicyCommands.class,
            AclRoleCommands.class,
            AuthMethodCommands.class,
            BindingRuleCommands.class
        })
public final class AclCommands {
    @Command(name = "bootstrap", description = "Make the first management token. This works once.")
    static final class Bootstrap extends ApiCommand {
        @Parameters(
                arity = "0..1",
                paramLabel = "FILE",
                description = "Holds a UUID to use as the secret; - is standard input.")
        private @Nullable String file;

        @Override
        protected int run(CommandContext context) throws IOException {
            String secret =
                    file == null ? "" : context.terminal().readText(file).strip();
            return AclTokenCommands.showNew(
                    context,
                    context.client()
                            .put(ApiPath.of("acl/bootstrap"), Json.object().put("BootstrapSecret", secret)));
        }
    }
}
