package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.Rows.text;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.client.Watch;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Colour;
import dev.steppe.cli.terminal.Printer;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.view.Placement;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Follows an evaluation, those that carry on its work, and the deployment that they start. */
record EvaluationProgress(Session session, Predicate<String> isWorthFollowing, boolean isScale) {
    private static final int MOST_LISTED = 10;

    int follow(String id) {
        JsonNode evaluation = settled(id);
        while (true) {
            listAllocations(evaluation);
            if (text(evaluation, "Status").equals("failed")) {
                session.say().step(Colour.RED, "Evaluation failed: " + text(evaluation, "StatusDescription"));
                return ExitCode.FAILED;
            }
            if (Placement.explain(session.say(), evaluation)) {
                session.say().line("What is missing will be placed as soon as a node can take it.");
                return ExitCode.NOT_PLACED;
            }
            if (text(evaluation, "NextEval").isEmpty()) {
                break;
            }
            evaluation = settled(text(evaluation, "NextEval"));
        }
        String deployment = text(evaluation, "DeploymentID");
        if (!deployment.isEmpty() && isWorthFollowing.test(deployment)) {
            DeploymentProgress progress = new DeploymentProgress(session, deployment);
            return isScale ? progress.followScale() : progress.follow();
        }
        session.say().step(Colour.GREEN, "Evaluation " + session.say().id(evaluation.path("ID")) + " is complete");
        return ExitCode.OK;
    }

    /** Waits for the outcome. One that was cancelled in favour of a newer evaluation has the outcome of that. */
    private JsonNode settled(String id) {
        JsonNode evaluation = new Watch(session.client(), Route.of("evaluation/{}", id))
                .until(it -> !text(it, "Status").equals("pending"));
        if (!text(evaluation, "Status").equals("canceled")) {
            return evaluation;
        }
        Route others = Route.of("job/{}/evaluations", text(evaluation, "JobID"))
                .with("namespace", text(evaluation, "Namespace"));
        return Rows.newestFirst(session.client().get(others)).reversed().stream()
                .filter(it -> it.path("CreateIndex").asLong()
                        > evaluation.path("CreateIndex").asLong())
                .filter(it -> !text(it, "Status").equals("canceled") && !it.hasNonNull("WaitUntil"))
                .findFirst()
                .map(it -> settled(text(it, "ID")))
                .orElse(evaluation);
    }

    private void listAllocations(JsonNode evaluation) {
        Printer say = session.say();
        List<JsonNode> allocations =
                Rows.newestFirst(new Watch(session.client(), Route.to("evaluation/{}/allocations", evaluation)).next());
        List<JsonNode> created = allocations.stream()
                .filter(it -> it.path("CreateIndex").asLong()
                        > evaluation.path("CreateIndex").asLong())
                .toList();
        int listed = say.verbose() ? created.size() : Math.min(MOST_LISTED, created.size());
        for (JsonNode it : created.subList(0, listed)) {
            say.step(
                    Colour.PLAIN,
                    "Placed %s on %s as %s".formatted(text(it, "Name"), text(it, "NodeName"), say.id(it.path("ID"))));
        }
        if (created.size() > listed) {
            say.step(Colour.PLAIN, "Placed " + (created.size() - listed) + " more");
        }
    }
}
