package dev.steppe.scheduler.simulation;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.State;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** One allocation on a {@link ModelAgent}. */
final class ModelTask {
    private static final Duration CRASH_AFTER = Duration.ofSeconds(2);

    private final JobType type;
    private Allocation row;
    private TaskGroup group;
    private AllocationReport report = AllocationReport.NONE;
    private AllocationReport sent = AllocationReport.NONE;
    private TaskState task = TaskState.NEW;
    private Instant watchedSince;

    ModelTask(State state, Allocation row, Instant now) {
        this.type = state.releases().specOf(row).type();
        this.row = row;
        this.group = state.releases().groupOf(row);
        this.watchedSince = now;
    }

    void pull(State state, Allocation newer, Instant now) {
        if (newer.allocModifyIndex() == row.allocModifyIndex()) {
            return;
        }
        if (!newer.deploymentId().equals(row.deploymentId())) {
            watchedSince = now;
        }
        if (newer.status() == ClientStatus.UNKNOWN) {
            sent = AllocationReport.NONE;
        }
        row = newer;
        group = state.releases().groupOf(newer);
    }

    void advance(Instant now, boolean cured) {
        if (report.status().ended()) {
            return;
        }
        Instant started = task.startedAt();
        Spec.Behaviour behaviour = Spec.behaviourOf(group);
        if (started != null
                && type.runsToCompletion()
                && behaviour != Spec.Behaviour.ENDLESS
                && reached(now, started, Spec.BATCH_RUN_TIME)) {
            end(ClientStatus.COMPLETE, false);
        } else if (!row.live()) {
            end(ClientStatus.COMPLETE, type.runsToCompletion());
        } else if (started == null) {
            task = task.withState(TaskState.Phase.RUNNING).withStartedAt(now);
            report = report.withStatus(ClientStatus.RUNNING).withTaskStates(Map.of("main", task));
        } else if (behaviour == Spec.Behaviour.CRASHES && !cured && reached(now, started, CRASH_AFTER)) {
            judge(false, now);
            end(ClientStatus.FAILED, true);
        } else if (behaviour != Spec.Behaviour.SICK && reached(now, watchedSince, Spec.MIN_HEALTHY_TIME)) {
            judge(true, now);
        } else if (reached(now, watchedSince, Spec.HEALTHY_DEADLINE)) {
            judge(false, now);
        }
    }

    void end(ClientStatus status, boolean failed) {
        if (!report.status().ended()) {
            task = task.withState(TaskState.Phase.DEAD).withFailed(failed);
            report = report.withStatus(status).withTaskStates(Map.of("main", task));
        }
    }

    Optional<AllocationReport> takeReport() {
        boolean news = !report.equals(sent);
        sent = report;
        return news ? Optional.of(report) : Optional.empty();
    }

    boolean busy() {
        return !report.status().ended() && (type.runsToCompletion() || owesVerdict());
    }

    private void judge(boolean healthy, Instant now) {
        if (owesVerdict()) {
            report = report.withHealth(new Health(healthy, row.deploymentId(), now));
        }
    }

    private boolean owesVerdict() {
        Health verdict = report.health();
        boolean manual = !row.deploymentId().isEmpty()
                && group.update() != null
                && group.update().healthCheck() == HealthCheck.MANUAL;
        return type == JobType.SERVICE
                && !manual
                && (verdict == null || !verdict.deploymentId().equals(row.deploymentId()));
    }

    private static boolean reached(Instant now, Instant since, Duration time) {
        return !now.isBefore(since.plus(time));
    }
}
