package dev.steppe.cli.migration.check;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.migration.source.NomadSource;
import dev.steppe.jobspec.JobFileOutline;
import dev.steppe.jobspec.ParseOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Gatherers;
import tools.jackson.databind.JsonNode;

/** Checks the jobs that a Nomad holds, as it holds them. The text that one was submitted as only gives the lines. */
record NomadJobChecker(NomadSource nomad) {
    private static final int CONCURRENT_READS = 8;

    /** A launched or dispatched job is a copy of its parent, and is left out. */
    List<CheckedJob> checkAll() {
        return nomad.jobs().stream()
                .filter(stub -> stub.path("ParentID").asString("").isEmpty())
                .gather(Gatherers.mapConcurrent(
                        CONCURRENT_READS, stub -> nomad.job(stub).map(this::check)))
                .flatMap(Optional::stream)
                .toList();
    }

    /** Whether the token is a client's, or there is none where one is asked for. */
    boolean mayMissJobs() {
        try {
            JsonNode self = nomad.client().get(ApiPath.of("acl/token/self"));
            return self.path("Type").asString("").equals("client")
                    && !self.path("AccessorID").asString("").equals("acls-disabled");
        } catch (ApiRequestException error) {
            return error.isForbidden();
        }
    }

    private CheckedJob check(JsonNode job) {
        JsonNode spec = NomadSource.specOf(job);
        CheckedJob withoutLines = CheckedJob.check("", spec, _ -> 0);
        return withoutLines.findings().isEmpty()
                ? withoutLines
                : nomad.submission(job)
                        .map(NomadJobChecker::outline)
                        .map(outline -> CheckedJob.check("", spec, outline::lineOf))
                        .orElse(withoutLines);
    }

    /** The text is another user's, so it may read no file of this machine. */
    private static JobFileOutline outline(JsonNode submission) {
        ParseOptions options = ParseOptions.DEFAULT
                .withHcl1(submission.path("Format").asString("").equals("hcl1"))
                .withVariableFile("variables", submission.path("Variables").asString(""), false);
        for (Map.Entry<String, JsonNode> flag : submission.path("VariableFlags").properties()) {
            options = options.withVariable(flag.getKey(), flag.getValue().asString(""));
        }
        return JobFileOutline.read("source", submission.path("Source").asString(""), options, JobFileChecker.STAND_IN);
    }
}
