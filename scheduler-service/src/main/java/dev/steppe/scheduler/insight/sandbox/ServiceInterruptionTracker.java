package dev.steppe.scheduler.insight.sandbox;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.JobType;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.allocation.DesiredTransition;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.RowEdit;
import dev.steppe.scheduler.store.state.StateCommit;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Notes the service groups that, at some moment of a simulation, run nothing or cannot surge. */
public final class ServiceInterruptionTracker {
    private final Map<List<Object>, Interruption> seen = new LinkedHashMap<>();

    public enum InterruptionKind {
        /** None of the group's allocations runs. */
        DOWN,
        /** An allocation stays on its draining node, since its replacement has no room. */
        WAITS
    }

    /** @param allocation the first that showed it, as it then was */
    public record Interruption(InterruptionKind kind, Allocation allocation) {}

    public Collection<Interruption> all() {
        return seen.values();
    }

    void observe(StateCommit commit) {
        Set<List<Object>> checked = new HashSet<>();
        for (RowEdit<String, Allocation> edit : commit.edits(AllocationTable.TABLE)) {
            Allocation before = edit.before();
            Allocation after = edit.latest();
            if (after.surging() && after.transition().surge() == DesiredTransition.SurgeStage.NO_ROOM) {
                note(InterruptionKind.WAITS, after);
            } else if (before != null
                    && serves(before)
                    && !serves(after)
                    && checked.add(List.of(after.job(), after.group()))
                    && isDown(commit.after(), after)) {
                note(InterruptionKind.DOWN, after);
            }
        }
    }

    private void note(InterruptionKind kind, Allocation allocation) {
        seen.putIfAbsent(List.of(kind, allocation.job(), allocation.group()), new Interruption(kind, allocation));
    }

    private static boolean isDown(ClusterState state, Allocation member) {
        return state.jobs()
                        .find(member.job())
                        .filter(job -> job.type() == JobType.SERVICE && !job.stop())
                        .flatMap(job -> job.group(member.group()))
                        .filter(group -> group.count() > 0)
                        .isPresent()
                && state.allocations().ofJob(member.job()).stream()
                        .noneMatch(it -> it.group().equals(member.group()) && serves(it));
    }

    private static boolean serves(Allocation allocation) {
        return allocation.live() && allocation.status() == ClientStatus.RUNNING;
    }
}
