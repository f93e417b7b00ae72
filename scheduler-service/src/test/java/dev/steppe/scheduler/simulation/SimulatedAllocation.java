package dev.steppe.scheduler.simulation;

import dev.steppe.model.Ids;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.protocol.Assignment;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One allocation on a {@link SimulatedNodeAgent}. What it did is the truth that the scheduler's rows are held to. */
final class SimulatedAllocation {
    private static final Duration CRASH_AFTER = Duration.ofSeconds(2);

    private final Duration exitTime;
    private final List<SimulatedAllocation> predecessors;
    private Assignment assignment;
    private AllocationReport report = AllocationReport.NONE;
    private TaskState task = TaskState.NEW;
    private Instant watchedSince;
    private @Nullable Instant exitsAt;
    private ClientStatus endsAs = ClientStatus.COMPLETE;
    private boolean unsent;
    private boolean finished;
    private boolean finishedAtRegistration;

    /** @param predecessors it starts only once those of them that are stopping have exited */
    SimulatedAllocation(Assignment assignment, List<SimulatedAllocation> predecessors, Duration exitTime, Instant now) {
        this.assignment = assignment;
        this.predecessors = new ArrayList<>(predecessors);
        this.exitTime = exitTime;
        this.watchedSince = now;

        update(assignment, now);
    }

    Assignment assignment() {
        return assignment;
    }

    AllocationReport report() {
        return report;
    }

    /** Its process is alive, even if it has been told to stop. */
    boolean runs() {
        return task.state() == TaskState.Phase.RUNNING;
    }

    boolean ended() {
        return report.status().ended();
    }

    /** It is stopping, or has ended. */
    boolean ending() {
        return exitsAt != null || ended();
    }

    /** It is batch work that ran to its end. */
    boolean finished() {
        return finished;
    }

    void update(Assignment newer, Instant now) {
        if (!newer.deploymentId().equals(assignment.deploymentId())) {
            watchedSince = now;
        }
        assignment = newer;
        unsent |= !newer.knownStatus().ended() && newer.knownStatus() != report.status();
        if (newer.desiredStatus() != DesiredStatus.RUN || newer.knownStatus().ended()) {
            stop(ClientStatus.COMPLETE, now);
        }
    }

    /** Its assignment came from another incarnation of the cluster, whose indexes no longer count. */
    void disown() {
        assignment = assignment.withAllocModifyIndex(0);
    }

    void stop(ClientStatus as, Instant now) {
        finishIfDue(now);
        if (!ending()) {
            endsAs = as;
            exitsAt = runs() ? now.plus(exitTime) : now;
        }
    }

    void crash() {
        if (runs()) {
            end(ClientStatus.FAILED, true);
        }
    }

    /** Does what is due, and says whether that was to start. */
    boolean advance(Instant now, boolean cured, BooleanSupplier mountVolumes) {
        finishIfDue(now);
        predecessors.removeIf(earlier -> !earlier.ending() || earlier.ended());
        if (ended() || !predecessors.isEmpty()) {
            return false;
        }
        Instant started = task.startedAt();
        if (exitsAt != null) {
            if (!now.isBefore(exitsAt)) {
                end(endsAs, assignment.job().type().runsToCompletion());
            }
        } else if (started == null) {
            if (!mountVolumes.getAsBoolean()) {
                return false;
            }
            task = task.withState(TaskState.Phase.RUNNING).withStartedAt(now);
            tell(report.withStatus(ClientStatus.RUNNING).withTaskStates(Map.of("main", task)));
            watchedSince = now;
            return true;
        } else if (!cured && behaviour() == TestJobSpec.Behaviour.CRASHES && reached(now, started, CRASH_AFTER)) {
            judge(false, now);
            crash();
        } else if (owesVerdict()) {
            boolean well = behaviour() != TestJobSpec.Behaviour.SICK;
            if (reached(now, watchedSince, well ? TestJobSpec.MIN_HEALTHY_TIME : TestJobSpec.HEALTHY_DEADLINE)) {
                judge(well, now);
            }
        }
        return false;
    }

    void reportAgain() {
        finishedAtRegistration = finished;
        unsent = true;
    }

    /** Whether it has finished, though it had not when its agent last registered, and has not been reported since. */
    boolean finishedSinceRegistering() {
        return unsent && !finishedAtRegistration;
    }

    Optional<AllocationReport> takeReport() {
        boolean news = unsent;
        unsent = false;
        return news ? Optional.of(report) : Optional.empty();
    }

    /** Whether it will change with time alone. */
    boolean busy() {
        return !ended()
                && (exitsAt != null || !runs() || assignment.job().type().runsToCompletion() || owesVerdict());
    }

    @Override
    public String toString() {
        return "%s %s of release %d (%s)"
                .formatted(assignment.name(), Ids.shorten(assignment.id()), assignment.release(), report.status());
    }

    private void finishIfDue(Instant now) {
        if (runs()
                && exitsAt == null
                && assignment.job().type().runsToCompletion()
                && behaviour() != TestJobSpec.Behaviour.ENDLESS
                && reached(now, Objects.requireNonNull(task.startedAt()), TestJobSpec.BATCH_RUN_TIME)) {
            finished = true;
            end(ClientStatus.COMPLETE, false);
        }
    }

    private void end(ClientStatus status, boolean failed) {
        task = task.withState(TaskState.Phase.DEAD).withFailed(failed);
        tell(report.withStatus(status).withTaskStates(Map.of("main", task)));
    }

    private void judge(boolean healthy, Instant now) {
        if (owesVerdict()) {
            tell(report.withHealth(new Health(healthy, assignment.deploymentId(), now)));
        }
    }

    private void tell(AllocationReport news) {
        report = news;
        unsent = true;
    }

    private boolean owesVerdict() {
        Health verdict = report.health();
        UpdateStrategy update = assignment.group().update();
        boolean manual =
                !assignment.deploymentId().isEmpty() && update != null && update.healthCheck() == HealthCheck.MANUAL;
        return (assignment.job().type() == JobType.SERVICE
                        || !assignment.deploymentId().isEmpty())
                && !manual
                && (verdict == null || !verdict.deploymentId().equals(assignment.deploymentId()));
    }

    private TestJobSpec.Behaviour behaviour() {
        return TestJobSpec.behaviourOf(assignment.group());
    }

    private static boolean reached(Instant now, Instant since, Duration time) {
        return !now.isBefore(since.plus(time));
    }
}
