package dev.steppe.scheduler.api.wire;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Placement metrics as the API shows them. The two added fields are derived, since the placer reads no clock and a
 * group's allocations share one stored set of metrics.
 *
 * @param allocationTime from when the evaluation was due until its outcome was stored
 * @param resourcesExhausted for each task, what it asked of all the nodes that were short of CPU or memory
 */
@JsonTypeName("PlacementMetrics")
public record PlacementMetricsView(
        @JsonUnwrapped PlacementMetrics metrics,
        Duration allocationTime,
        @Nullable Map<String, ExhaustedResources> resourcesExhausted) {

    public record ExhaustedResources(long cpu, long memoryMb) {}

    /** The metrics of a placement that {@code evaluation}, if it is still kept, made at {@code time}. */
    public static PlacementMetricsView ofPlacement(
            PlacementMetrics metrics, Optional<Evaluation> evaluation, Instant time) {
        return new PlacementMetricsView(
                metrics, evaluation.map(it -> sinceDue(it, time)).orElse(Duration.ZERO), null);
    }

    /** The failures of one scheduling pass, by group. */
    public static Map<String, PlacementMetricsView> ofFailures(
            Map<String, PlacementMetrics> failures, List<TaskGroup> groups, Duration took) {
        Map<String, List<Task>> tasks = groups.stream().collect(Collectors.toMap(TaskGroup::name, TaskGroup::tasks));
        Map<String, PlacementMetricsView> views = new TreeMap<>();
        failures.forEach((group, metrics) -> views.put(
                group,
                new PlacementMetricsView(metrics, took, exhausted(metrics, tasks.getOrDefault(group, List.of())))));
        return views;
    }

    static Duration sinceDue(Evaluation evaluation, Instant time) {
        Instant due = requireNonNullElse(evaluation.waitUntil(), evaluation.createTime());
        return due.isAfter(time) ? Duration.ZERO : Duration.between(due, time);
    }

    private static @Nullable Map<String, ExhaustedResources> exhausted(PlacementMetrics metrics, List<Task> tasks) {
        if (metrics.nodesExhausted() == 0 || tasks.isEmpty()) {
            return null;
        }
        long shortOfCpu = metrics.dimensionExhausted().getOrDefault("cpu", 0);
        long shortOfMemory = metrics.dimensionExhausted().getOrDefault("memory", 0);
        return tasks.stream()
                .collect(Collectors.toMap(
                        Task::name,
                        task -> new ExhaustedResources(
                                shortOfCpu * task.resources().cpu(),
                                shortOfMemory * task.resources().memoryMb())));
    }
}
