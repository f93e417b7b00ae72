package dev.steppe.scheduler.store.schema.usage;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.usage.UsageHistogram;
import dev.steppe.model.protocol.usage.UsagePeriod;
import java.util.Optional;

/** What a recommendation changes in a task's {@code resources}. */
public enum SizedResource {
    @JsonProperty("CPU")
    CPU(ScalingPolicy.VERTICAL_CPU, "MHz", 1),
    @JsonProperty("MemoryMB")
    MEMORY(ScalingPolicy.VERTICAL_MEMORY, "MB", 10);

    private final String policyType;
    private final String unit;
    private final int least;

    SizedResource(String policyType, String unit, int least) {
        this.policyType = policyType;
        this.unit = unit;
        this.least = least;
    }

    /** Such as {@code 256 MB}. */
    public String format(long value) {
        return value + " " + unit;
    }

    /** Not the CPU of a task that reserves cores, nor a sidecar, whose size follows from its service's block. */
    public boolean appliesTo(Task task) {
        return !Sidecar.isRunBy(task) && (this != CPU || task.resources().cores() == 0);
    }

    public int of(Task task) {
        return this == CPU ? task.resources().cpu() : task.resources().memoryMb();
    }

    public UsageHistogram of(UsagePeriod usage) {
        return this == CPU ? usage.cpu() : usage.memory();
    }

    /** A {@code memory_max} rises with the memory, since it may not be less. */
    public Task set(Task task, int value) {
        Resources resources = task.resources();
        int max = resources.memoryMaxMb();
        return task.withResources(
                this == CPU
                        ? resources.withCpu(value)
                        : resources.withMemoryMb(value).withMemoryMaxMb(max == 0 ? 0 : Math.max(max, value)));
    }

    public Optional<ScalingPolicy> policyOf(Task task) {
        return task.scalingPolicies().stream()
                .filter(it -> it.type().equals(policyType))
                .findFirst();
    }

    /** The nearest value that the task's {@code scaling} block allows. */
    public int bound(Task task, long value) {
        Optional<ScalingPolicy> policy = policyOf(task);
        long min = Math.max(least, policy.map(ScalingPolicy::min).orElse(0L));
        long max = policy.map(ScalingPolicy::max).orElse((long) Integer.MAX_VALUE);
        return (int) Math.min(max, Math.max(min, value));
    }

    public boolean isDisabledFor(Task task) {
        return policyOf(task).filter(policy -> !policy.enabled()).isPresent();
    }

    /** Why the task cannot be given this value; empty if it can. */
    public Optional<String> obstacle(Task task, int value) {
        if (!appliesTo(task)) {
            return Optional.of(
                    Sidecar.isRunBy(task)
                            ? "it is a sidecar; change its sidecar_task block"
                            : "it reserves whole cores");
        }
        if (isDisabledFor(task)) {
            return Optional.of("its scaling block is disabled");
        }
        int bound = bound(task, value);
        return bound == value
                ? Optional.empty()
                : Optional.of("%s is %s of %s"
                        .formatted(
                                format(value),
                                bound > value ? "below its minimum" : "above its maximum",
                                format(bound)));
    }
}
