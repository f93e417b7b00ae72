package dev.steppe.scheduler.insight.explain.remedy;

import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.EphemeralDisk;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.scheduling.place.feasibility.PlacementObstacle;
import java.util.Collections;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What a group can ask less of.
 *
 * @param word the name that the placer gives it
 */
record ReducibleResource(ResourceKind kind, String word) implements Comparable<ReducibleResource> {
    enum ResourceKind {
        CORES("cores", 1),
        CPU("MHz", 1),
        MEMORY("MB", 10),
        DISK("MB", 10),
        DEVICE("", 1);

        private final String unit;
        private final int least;

        ResourceKind(String unit, int least) {
            this.unit = unit;
            this.least = least;
        }
    }

    static ReducibleResource named(String name) {
        ResourceKind kind = Stream.of(ResourceKind.values())
                .filter(it -> Json.name(it).equals(name))
                .findFirst()
                .orElse(ResourceKind.DEVICE);
        return new ReducibleResource(kind, name);
    }

    @Override
    public int compareTo(ReducibleResource other) {
        return kind != other.kind ? kind.compareTo(other.kind) : word.compareTo(other.word);
    }

    String unit() {
        return kind.unit;
    }

    String describe(long amount) {
        return switch (kind) {
            case CORES -> amount + (amount == 1 ? " core" : " cores");
            case DEVICE -> amount + " free and healthy " + word;
            case CPU, MEMORY, DISK -> "%d %s of %s".formatted(amount, unit(), kind == ResourceKind.CPU ? "CPU" : word);
        };
    }

    /**
     * The group's largest request for this resource, reduced to the valid minimum. Empty if it is already that small.
     */
    Optional<PlacementSuggestion.SuggestedSize> deepestCut(TaskGroup group) {
        Task task = Collections.max(group.tasks(), Comparator.comparingInt(it -> claim(group, it)));
        long logs = group.tasks().stream()
                .mapToLong(
                        it -> (long) it.logConfig().maxFiles() * it.logConfig().maxFileSizeMb())
                .max()
                .orElse(0);
        boolean disk = kind == ResourceKind.DISK;
        int floor = disk ? Math.clamp(logs + 1, kind.least, Integer.MAX_VALUE) : kind.least;
        return Optional.of(
                        new PlacementSuggestion.SuggestedSize(disk ? "" : task.name(), word, claim(group, task), floor))
                .filter(size -> size.to() < size.from());
    }

    TaskGroup resized(TaskGroup group, PlacementSuggestion.SuggestedSize size) {
        EphemeralDisk disk = group.ephemeralDisk();
        return switch (kind) {
            case CORES -> changed(group, size, it -> it.withCores(size.to()));
            case CPU -> changed(group, size, it -> it.withCpu(size.to()));
            case MEMORY -> changed(group, size, it -> it.withMemoryMb(size.to()));
            case DISK -> group.withEphemeralDisk(new EphemeralDisk(size.to(), disk.sticky(), disk.migrate()));
            case DEVICE ->
                changed(
                        group,
                        size,
                        it -> it.withDeviceRequests(it.deviceRequests().stream()
                                .map(request -> isFor(request)
                                        ? request.withCount(Math.min(request.count(), size.to()))
                                        : request)
                                .toList()));
        };
    }

    private boolean isFor(DeviceRequest request) {
        return PlacementObstacle.ruleOf(request).equals(word);
    }

    private int claim(TaskGroup group, Task task) {
        return switch (kind) {
            case CORES -> task.resources().cores();
            case CPU -> task.resources().cores() > 0 ? 0 : task.resources().cpu();
            case MEMORY -> task.resources().memoryMb();
            case DISK -> group.ephemeralDisk().sizeMb();
            case DEVICE ->
                task.resources().deviceRequests().stream()
                        .filter(this::isFor)
                        .mapToInt(DeviceRequest::count)
                        .max()
                        .orElse(0);
        };
    }

    private static TaskGroup changed(
            TaskGroup group, PlacementSuggestion.SuggestedSize size, UnaryOperator<Resources> change) {
        return group.withTasks(group.tasks().stream()
                .map(task ->
                        task.name().equals(size.task()) ? task.withResources(change.apply(task.resources())) : task)
                .toList());
    }
}
