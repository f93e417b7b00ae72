package dev.steppe.scheduler.insight.explain.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One reason why a job is not healthy. The fields that its kind does not use are empty.
 *
 * @param allocId one of the {@code count} allocations that have this problem
 * @param checks each failing check, with its last output
 */
@Withers
@JsonTypeName("Problem")
public record JobProblem(
        ProblemKind kind,
        String text,
        String group,
        String task,
        String allocId,
        String nodeId,
        String nodeName,
        int count,
        @Nullable Integer exitCode,
        int restarts,
        List<String> checks,
        List<String> stdout,
        List<String> stderr)
        implements JobProblemBuilder.With {

    public enum ProblemKind {
        @JsonProperty("no-room")
        NO_ROOM,
        @JsonProperty("over-quota")
        OVER_QUOTA,
        @JsonProperty("missing-variable")
        MISSING_VARIABLE,
        @JsonProperty("denied-read")
        DENIED_READ,
        @JsonProperty("template-waiting")
        TEMPLATE_WAITING,
        @JsonProperty("volume-waiting")
        VOLUME_WAITING,
        @JsonProperty("download-failed")
        DOWNLOAD_FAILED,
        @JsonProperty("driver-failed")
        DRIVER_FAILED,
        @JsonProperty("setup-failed")
        SETUP_FAILED,
        @JsonProperty("crashing")
        CRASHING,
        @JsonProperty("failing-checks")
        FAILING_CHECKS,
        @JsonProperty("refused-connection")
        REFUSED_CONNECTION,
        @JsonProperty("failed")
        FAILED,
        @JsonProperty("disconnected")
        DISCONNECTED,
        @JsonProperty("deployment-failed")
        DEPLOYMENT_FAILED,
        @JsonProperty("dependency-failed")
        DEPENDENCY_FAILED,
        @JsonProperty("restart-halted")
        RESTART_HALTED,
        @JsonProperty("rolled-back")
        ROLLED_BACK,
        @JsonProperty("run-failed")
        RUN_FAILED;

        /** Whether nothing has broken, and the work starts by itself once what it lacks is there. */
        public boolean isWait() {
            return switch (this) {
                case NO_ROOM, OVER_QUOTA, MISSING_VARIABLE, TEMPLATE_WAITING, VOLUME_WAITING -> true;
                default -> false;
            };
        }
    }

    public static JobProblem of(ProblemKind kind, String text) {
        return new JobProblem(kind, text, "", "", "", "", "", 0, null, 0, List.of(), List.of(), List.of());
    }
}
