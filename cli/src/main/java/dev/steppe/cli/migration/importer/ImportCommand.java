package dev.steppe.cli.migration.importer;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiPeer;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.migration.source.NomadSourceOptions;
import dev.steppe.cli.migration.source.SourceTls;
import dev.steppe.cli.terminal.CommandFailedException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(name = "import", description = "Copy what a running Nomad holds into this cluster, with its jobs stopped.")
public final class ImportCommand extends ApiCommand {
    @Mixin
    private NomadSourceOptions from = new NomadSourceOptions();

    @Option(
            names = "-consul",
            paramLabel = "<address>",
            description =
                    "Also copy Consul's keys, intentions and outside services. Reads CONSUL_HTTP_TOKEN, CONSUL_CACERT and their kin.")
    private @Nullable String consulAddress;

    @Option(
            names = "-vault",
            paramLabel = "<address>",
            description =
                    "Also copy the secrets that templates read, as variables. Reads VAULT_TOKEN, VAULT_CACERT and their kin.")
    private @Nullable String vaultAddress;

    @Option(names = "-dry-run", description = "Show the plan, and change nothing.")
    private boolean dryRun;

    @Option(
            names = "-force",
            description = "Replace what was made or changed on Steppe, and bring back what was deleted there.")
    private boolean force;

    @Override
    protected int run(CommandContext context) throws IOException {
        ApiClient given = context.client();
        if (!List.of("", "*", context.terminal().setting("NAMESPACE").orElse(""))
                .contains(given.namespace())) {
            throw new CommandFailedException(
                    "an import copies every namespace that Nomad's token may read; leave out -namespace");
        }
        ApiClient steppe = new ApiClient(given.address(), given.token(), "", given.region());
        ImportRun run = new ImportRun(steppe, context.printer(), dryRun, force);
        NomadImport nomad = new NomadImport(from.open(context.terminal()), run);
        ConsulImport consul = consulAddress == null
                ? null
                : new ConsulImport(source("Consul", consulAddress, "CONSUL_HTTP_TOKEN", context), run);
        VaultStores vault =
                vaultAddress == null ? null : new VaultStores(source("Vault", vaultAddress, "VAULT_TOKEN", context));

        // Every address and token is tried before anything is written.
        receipts(steppe).stream()
                .filter(receipt -> SourceObject.text(receipt, "Source").equals(nomad.source()))
                .forEach(receipt -> run.importedBefore.add(SourceObject.text(receipt, "ID")));
        boolean aclsOn = hasAcls(steppe);
        NomadAclImport.Access access = NomadAclImport.access(nomad.nomad());
        Optional.ofNullable(consul).ifPresent(ConsulImport::checkToken);
        Optional.ofNullable(vault).ifPresent(VaultStores::checkToken);

        try {
            if (access == NomadAclImport.Access.LIMITED) {
                run.report.leaveOut(
                        "the namespaces, node pools, variables, volumes, policies and roles that Nomad's token may not list",
                        "Nomad hides them without a word; put a management token in "
                                + NomadSourceOptions.TOKEN_VARIABLE + " to be sure");
            }
            nomad.copySettings(access == NomadAclImport.Access.LIMITED);
            if (access != NomadAclImport.Access.ACLS_OFF && aclsOn) {
                new NomadAclImport(nomad, vault != null).copy();
            } else if (access != NomadAclImport.Access.ACLS_OFF) {
                run.report.leaveOut(
                        "ACL policies, roles, auth methods, binding rules and tokens",
                        "ACLs are off in Steppe, so anyone who reaches it can read what was copied; start it with --acl");
            }
            nomad.copyVariables();
            new NomadVolumeImport(nomad).copy();
            List<JsonNode> jobs = nomad.listJobs();
            List<SourceTask> tasks =
                    vault != null || (consul != null && aclsOn) ? SourceTask.of(jobs, nomad) : List.of();
            if (vault != null) {
                new VaultImport(vault, run).copy(tasks, aclsOn);
            }
            if (consul != null) {
                consul.copy(tasks, aclsOn);
            }
            nomad.copyJobs(jobs);
        } catch (ApiRequestException error) {
            run.report.leaveOut("all that was still to come", "the import was cut off");
            run.report.show(context, dryRun);
            throw new CommandFailedException(error.getMessage() + "\nRun the import again, and it goes on.");
        }
        if (access != NomadAclImport.Access.LIMITED && !run.sourceFailed()) {
            nomad.reportDeleted();
        }
        run.report.show(context, dryRun);
        return run.sourceFailed() ? ExitCode.FAILED : ExitCode.OK;
    }

    /** NOMAD_ADDR and NOMAD_TOKEN are likely to be set for the source, so this also finds out that they are not Steppe's. */
    private static List<JsonNode> receipts(ApiClient steppe) {
        try {
            return steppe.get(ImportRun.ROUTE).valueStream().toList();
        } catch (ApiRequestException error) {
            if (error.isNotFound() || error.status() == 501) {
                throw new CommandFailedException(
                        steppe + " is not a Steppe cluster that can import; set STEPPE_ADDR to one");
            } else if (error.isForbidden()) {
                throw new CommandFailedException(
                        "an import needs a management token of Steppe's, in STEPPE_TOKEN (" + error.getMessage() + ")");
            }
            throw error;
        }
    }

    private static boolean hasAcls(ApiClient steppe) {
        try {
            steppe.get(ApiPath.of("acl/token/self"));
            return true;
        } catch (ApiRequestException error) {
            if (error.status() != 400) {
                throw error;
            }
            return false;
        }
    }

    /** A client of Consul or Vault, with the variables that their own commands read. */
    private static ApiClient source(String name, String address, String tokenVariable, CommandContext context)
            throws IOException {
        UnaryOperator<String> env = variable -> context.terminal().environment().getOrDefault(variable, "");
        String prefix = name.toUpperCase(Locale.ROOT) + "_";
        if (!env.apply(prefix + "NAMESPACE").isEmpty()) {
            throw new CommandFailedException(
                    "an import reads only %s's root namespace; unset %sNAMESPACE".formatted(name, prefix));
        }
        String authorities = env.apply(prefix + "CACERT");
        SourceTls tls = new SourceTls(
                authorities.isEmpty() ? env.apply(prefix + "CAPATH") : authorities,
                env.apply(prefix + "CLIENT_CERT"),
                env.apply(prefix + "CLIENT_KEY"),
                env.apply(prefix + "TLS_SERVER_NAME"));
        ApiPeer peer = new ApiPeer(
                name,
                "X-" + name + "-Token",
                "check -" + name.toLowerCase(Locale.ROOT),
                prefix + "CACERT and " + prefix + "CLIENT_CERT",
                tls.load());
        return new ApiClient(address, env.apply(tokenVariable), "", "", peer);
    }
}
