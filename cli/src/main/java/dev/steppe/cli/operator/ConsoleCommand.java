package dev.steppe.cli.operator;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.client.IdPrefixResolver;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.json.Json;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** The {@code steppe ui} command. */
@Command(name = "ui", description = "Open the console, at a job, an allocation or a node if one is named.")
public final class ConsoleCommand extends ApiCommand {
    @Parameters(
            paramLabel = "JOB",
            description = "A job, an allocation or a node, or the start of its ID.",
            arity = "0..1")
    private @Nullable String id;

    @Option(names = "-authenticate", description = "Sign in with a one-time token made from yours.")
    private boolean authenticate;

    @Option(names = "-show-url", description = "Only print the address.")
    private boolean showUrl;

    @Override
    protected int run(CommandContext context) {
        ApiClient client = context.client();
        ApiPath page = id == null ? new ApiPath("/ui/", Map.of()) : page(context.resolver(), id);
        if (authenticate) {
            page = page.with(
                    "ott",
                    client.put(ApiPath.of("acl/token/onetime"), Json.object())
                            .at("/OneTimeToken/OneTimeSecretID")
                            .asString(""));
        }
        String url = client.uri(page).toString();
        if (!showUrl && context.terminal().showsOutput()) {
            context.openBrowser(url);
        }
        return context.showDone(Json.object().put("URL", url), url);
    }

    private static ApiPath page(IdPrefixResolver resolver, String given) {
        List<Supplier<ApiPath>> kinds = List.of(
                () -> {
                    JsonNode job = resolver.job(given);
                    return ApiPath.ofConsole("jobs/{}@{}", text(job, "ID"), text(job, "Namespace"));
                },
                () -> ApiPath.ofConsole("allocations/{}", text(resolver.allocation(given), "ID")),
                () -> ApiPath.ofConsole("clients/{}", text(resolver.node(given), "ID")));
        StringJoiner reasons = new StringJoiner("\n");
        for (Supplier<ApiPath> kind : kinds) {
            try {
                return kind.get();
            } catch (CommandFailedException e) {
                if (e instanceof ApiRequestException request && !request.wasAnswered()) {
                    throw e;
                }
                reasons.add(e.getMessage());
            }
        }
        throw new CommandFailedException(reasons.toString());
    }
}
