package dev.steppe.scheduler.insight.whatif;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.scheduler.insight.sandbox.ServiceInterruptionTracker;
import java.util.List;

/**
 * What a question's changes would do. {@code docs/how-to/explain.md} describes each field.
 *
 * @param hidden how many entries are left out because the caller may not read their jobs
 */
@JsonTypeName("Forecast")
public record WhatIfForecast(
        long index,
        List<ChangedNode> nodes,
        Totals totals,
        List<Move> moved,
        List<Move> placed,
        List<Move> stopped,
        List<Move> preempted,
        List<Shortage> noRoom,
        List<Warning> warnings,
        List<WaitingWork> waiting,
        int hidden,
        boolean truncated) {

    @JsonTypeName("ForecastChangedNode")
    public record ChangedNode(String id, String name, NodeFate change) {}

    public enum NodeFate {
        ADDED,
        DRAINED,
        EMPTIED,
        LOST
    }

    @JsonTypeName("ForecastTotals")
    public record Totals(int moved, int placed, int stopped, int preempted, int noRoom, int newlyNoRoom) {}

    /** What happens to one allocation. A new allocation has no source node, and a stopped one has no destination. */
    @JsonTypeName("ForecastMove")
    public record Move(
            String namespace,
            String jobId,
            String group,
            String name,
            String allocId,
            String fromNodeId,
            String fromNodeName,
            String toNodeId,
            String toNodeName,
            String reason) {}

    /** A service that would be down for a while, or hold a drain up. */
    @JsonTypeName("ForecastWarning")
    public record Warning(
            String namespace,
            String jobId,
            String group,
            ServiceInterruptionTracker.InterruptionKind kind,
            String text) {}

    /** Work that would not be scheduled yet whatever the room, since it waits for a dependency, a turn or an earlier group. */
    @JsonTypeName("ForecastWaitingWork")
    public record WaitingWork(String namespace, String jobId, String reason) {}

    /** A group with work that would wait. */
    @JsonTypeName("ForecastShortage")
    public record Shortage(
            String namespace, String jobId, String group, int count, int countBefore, List<String> reasons) {
        int rise() {
            return Math.max(0, count - countBefore);
        }
    }
}
