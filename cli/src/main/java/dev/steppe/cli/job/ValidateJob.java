package dev.steppe.cli.job;

import dev.steppe.cli.client.Refused;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Colour;
import dev.steppe.cli.terminal.Failure;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.model.Problems;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "validate", description = "Check a job without storing it. Works without a cluster too.")
final class ValidateJob extends ApiCommand {
    @Mixin
    private JobSource source = new JobSource();

    @Override
    protected int run(Session session) throws IOException {
        JsonNode verdict = verdict(session, source.load(session.terminal()));
        String error = Rows.text(verdict, "Error");
        session.show(verdict, () -> session.warn(Rows.text(verdict, "Warnings")));
        if (!error.isEmpty()) {
            throw new Failure("invalid job: " + error.strip());
        }
        session.say().line(Colour.GREEN, "Job validation successful");
        return ExitCode.OK;
    }

    private static JsonNode verdict(Session session, JobSource.Loaded loaded) {
        try {
            return session.client().put(loaded.route("validate/job"), loaded.request());
        } catch (Refused refused) {
            if (refused.wasAnswered()) {
                throw refused;
            }
        }
        session.warn("No cluster answers at " + session.client().address() + ", so only the job itself is checked.");
        Problems problems = new Problems();
        JobReader.read(loaded.job(), problems);
        ObjectNode verdict = Json.object().put("Error", problems.errorText()).put("Warnings", problems.warningText());
        problems.errors().forEach(verdict.putArray("ValidationErrors")::add);
        return verdict;
    }
}
