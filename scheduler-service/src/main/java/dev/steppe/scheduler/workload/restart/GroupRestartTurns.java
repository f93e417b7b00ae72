package dev.steppe.scheduler.workload.restart;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.Health;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The turns to restart in the group of {@code member}, and which of them still count. */
public record GroupRestartTurns(StateTableReadAccess state, Allocation member, Instant now) {
    /** How long after its healthy deadline a silent agent keeps its turn. */
    private static final Duration REPORT_GRACE = Duration.ofMinutes(1);

    /** The failed turn that keeps the group's other allocations from restarting. */
    public Optional<RestartTurn> halt() {
        return update().flatMap(update -> all().stream()
                .filter(turn -> turn.failed() && !isOver(turn, update))
                .findFirst());
    }

    /** Empty if the group takes no turns. */
    Optional<UpdateStrategy> update() {
        return group().map(TaskGroup::update).filter(update -> update.maxParallel() > 0);
    }

    List<RestartTurn> all() {
        return RestartTurn.ofJob(state, member.job()).stream()
                .filter(turn -> turn.group().equals(member.group()))
                .toList();
    }

    Stream<Allocation> live() {
        return state.allocations().ofJob(member.job()).stream()
                .filter(it -> it.live() && it.group().equals(member.group()));
    }

    boolean isOver(RestartTurn turn, UpdateStrategy update) {
        Duration stopping = group().map(TaskGroup::shutdownDelay).orElse(Duration.ZERO);
        Duration allowed = update.healthyDeadline().plus(stopping).plus(REPORT_GRACE);
        if (!turn.failed() && now.isAfter(turn.startedAt().plus(allowed))) {
            return true;
        }
        Instant upSince = now.minus(update.minHealthyTime());
        return isGone(turn)
                && live().anyMatch(it -> it.createTime().isAfter(turn.startedAt()) && isHealthy(it, upSince));
    }

    boolean isGone(RestartTurn turn) {
        return state.allocations()
                .find(turn.allocationId())
                .filter(it -> it.live() && it.status() != ClientStatus.UNKNOWN)
                .isEmpty();
    }

    /** Agents judge the health of a service's allocations alone. */
    private boolean isHealthy(Allocation allocation, Instant upSince) {
        return allocation.status() == ClientStatus.RUNNING
                && allocation
                        .health()
                        .map(Health::healthy)
                        .orElseGet(() -> state.jobs().of(allocation).type() != JobType.SERVICE
                                && allocation.report().taskStates().values().stream()
                                        .map(TaskState::startedAt)
                                        .allMatch(started -> started == null || started.isBefore(upSince)));
    }

    private Optional<TaskGroup> group() {
        return state.jobs().of(member).group(member.group());
    }
}
