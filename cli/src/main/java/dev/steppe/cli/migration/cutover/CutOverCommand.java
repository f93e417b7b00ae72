package dev.steppe.cli.migration.cutover;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.migration.source.NomadSourceOptions;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "cut-over",
        description = "Move running jobs from Nomad, one at a time. If it is interrupted, run it again.")
public final class CutOverCommand extends ApiCommand {
    @Parameters(arity = "1..*", paramLabel = "JOB", description = "In order. The first that fails ends the command.")
    private List<String> jobs = List.of();

    @Mixin
    private NomadSourceOptions from = new NomadSourceOptions();

    @Option(names = "-back", description = "Move from Steppe to Nomad.")
    private boolean back;

    @Option(
            names = "-stop-first",
            description =
                    "Stop the job before it starts on the other cluster. With =false, do not, even if it writes a volume.")
    private @Nullable Boolean stopFirst;

    @Option(names = "-use", paramLabel = "nomad|steppe", description = "Whose version to start, if the two differ.")
    private CutOver.@Nullable Cluster use;

    @Option(
            names = "-timeout",
            paramLabel = "<time>",
            description = "How long a job may take to be healthy. Default: 10m.")
    private String timeout = "10m";

    @Option(names = "-yes", description = "Do not ask about cautions at a terminal.")
    private boolean yes;

    @Override
    protected int run(CommandContext context) throws IOException {
        Duration patience = Durations.parse(timeout)
                .filter(Duration::isPositive)
                .orElseThrow(() -> new CommandFailedException(
                        "-timeout takes a time such as 90s or 10m, not " + Problems.quote(timeout)));
        String namespace = context.client().namespace();
        if (namespace.equals("*")) {
            throw new CommandFailedException("a cut-over takes the jobs of one namespace; name it with -namespace");
        }
        ApiClient source = from.open(context.terminal()).client();
        CommandContext steppe = context.withoutJson();
        CommandContext nomad = new CommandContext(
                new ApiClient(source.address(), source.token(), namespace, source.region(), source.peer()),
                context.terminal(),
                context.printer(),
                false,
                null);
        ObjectNode credentials = nomadCredentials(context.terminal().environment());
        List<Copies> copies = jobs.stream()
                .distinct()
                .map(id -> new Copies(
                        new ClusterJob("Nomad", nomad, id, credentials),
                        new ClusterJob("Steppe", steppe, id, Json.object())))
                .toList();
        copies.forEach(Copies::requireTwoClusters);

        Machines machines =
                Machines.of(copies.getFirst().nomad(), copies.getFirst().steppe());
        var options = new CutOver.Options(
                back, stopFirst, use, patience, !yes && context.terminal().interactive());
        ArrayNode results = Json.MAPPER.createArrayNode();
        try {
            for (Copies job : copies) {
                String name = "Job " + Problems.quote(job.nomad().id());
                context.printer().heading(name);
                ObjectNode result = results.addObject().put("ID", job.nomad().id());
                try {
                    CutOver.Outcome outcome = new CutOver(job.nomad(), job.steppe(), machines, options).run();
                    result.put("Moved", outcome.moved()).put("WorkLeft", outcome.workLeft());
                    context.printer()
                            .step(
                                    outcome.workLeft() ? TextColour.YELLOW : TextColour.GREEN,
                                    name + " " + outcome.message());
                } catch (CommandFailedException failure) {
                    result.put("Error", failure.getMessage());
                    int later = copies.size() - results.size();
                    throw new CommandFailedException("job %s: %s%s"
                            .formatted(
                                    Problems.quote(job.nomad().id()),
                                    failure.getMessage(),
                                    later == 0 ? "" : ". The jobs after it were not tried"));
                }
            }
        } finally {
            context.show(results, () -> {});
        }
        return ExitCode.OK;
    }

    private record Copies(ClusterJob nomad, ClusterJob steppe) {
        /** With NOMAD_ADDR alone set, both addresses are Nomad's, and a move would stop the only copy. */
        void requireTwoClusters() {
            Optional<JsonNode> there = findAtOnce(nomad);
            Optional<JsonNode> here = findAtOnce(steppe);
            if (there.isEmpty() && here.isEmpty()) {
                throw new CommandFailedException("neither cluster has the job %s; check its ID and -namespace"
                        .formatted(Problems.quote(nomad.id())));
            }
            if (there.map(Copies::identity).equals(here.map(Copies::identity))) {
                throw new CommandFailedException("%s is the same cluster as -from; point STEPPE_ADDR at Steppe"
                        .formatted(steppe.context().client().address()));
            }
        }

        /** A wrong address is told at once, not waited out as an outage. */
        private static Optional<JsonNode> findAtOnce(ClusterJob job) {
            try {
                return job.context().client().find(ApiPath.of("job/{}", job.id()));
            } catch (ApiRequestException error) {
                if (error.wasAnswered()) {
                    return job.find();
                }
                throw error;
            }
        }

        private static List<JsonNode> identity(JsonNode job) {
            return List.of(job.path("CreateIndex"), job.path("SubmitTime"));
        }
    }

    /** A Nomad may want these from whoever starts a job, as its own command reads them. */
    private static ObjectNode nomadCredentials(Map<String, String> environment) {
        return Json.object()
                .put("VaultToken", environment.getOrDefault("VAULT_TOKEN", ""))
                .put("ConsulToken", environment.getOrDefault("CONSUL_HTTP_TOKEN", ""));
    }
}
