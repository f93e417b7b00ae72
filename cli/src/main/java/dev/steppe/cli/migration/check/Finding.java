package dev.steppe.cli.migration.check;

import dev.steppe.model.Problems;
import java.util.List;

/**
 * One thing that stands between a job and running, or that its owner should know.
 *
 * @param name what is to be set up, such as a flag or a volume
 * @param value what a flag must be given
 * @param line 0 if it is not known
 * @param field the path in the job's JSON
 */
record Finding(Kind kind, String name, String value, int line, String field, String message) {
    enum Kind {
        /** The file cannot be read as a job. */
        UNREADABLE,
        /** Every cluster refuses the job. */
        REFUSED,
        /** A cluster takes the job, but no node can ever suit it. */
        UNPLACEABLE,
        AGENT_SETTING,
        SERVER_SETTING,
        /** Something that is installed on a node, beside the agent. */
        NODE,
        INPUT_VARIABLE,
        NAMESPACE,
        NODE_POOL,
        VOLUME,
        VARIABLE,
        KEY,
        WARNING;

        CheckedJob.Verdict verdict() {
            return switch (this) {
                case UNREADABLE, REFUSED, UNPLACEABLE -> CheckedJob.Verdict.CHANGE;
                case WARNING -> CheckedJob.Verdict.READY;
                default -> CheckedJob.Verdict.SETUP;
            };
        }
    }

    /** Finds the line of a path in a job's JSON. */
    @FunctionalInterface
    interface Lines {
        int of(List<Object> steps);
    }

    static Finding of(Kind kind, Problems.Problem problem, Lines lines) {
        return new Finding(kind, "", "", lines.of(problem.steps()), problem.path(), problem.message());
    }

    static Finding at(Kind kind, int line, String message) {
        return new Finding(kind, "", "", line, "", message);
    }
}
