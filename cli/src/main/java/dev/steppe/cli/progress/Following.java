package dev.steppe.cli.progress;

import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Rows;
import java.util.function.Predicate;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The choice that every command has which makes an evaluation: to follow it, or to leave at once. */
public final class Following {
    @Option(names = "-detach", description = "Print the evaluation's ID and exit, rather than follow it.")
    private boolean detach;

    public boolean detaches() {
        return detach;
    }

    /** Takes a reply with an {@code EvalID}, and returns the exit code. */
    public int finish(Session session, JsonNode reply) {
        return finish(session, reply, _ -> true);
    }

    /** The same, but a deployment is followed only if its ID passes the test. */
    public int finish(Session session, JsonNode reply, Predicate<String> isWorthFollowing) {
        return finish(session, reply, new EvaluationProgress(session, isWorthFollowing, false));
    }

    /** The same for a scale, whose rollout a later one may take over. */
    public int finishScale(Session session, JsonNode reply) {
        return finish(session, reply, new EvaluationProgress(session, _ -> true, true));
    }

    private int finish(Session session, JsonNode reply, EvaluationProgress progress) {
        session.show(reply, () -> {});
        session.warn(Rows.text(reply, "Warnings"));
        String evaluation = Rows.text(reply, "EvalID");
        if (evaluation.isEmpty()) {
            return ExitCode.OK;
        }
        if (detach) {
            session.say().line("Evaluation ID: " + evaluation);
            return ExitCode.OK;
        }
        return progress.follow(evaluation);
    }
}
