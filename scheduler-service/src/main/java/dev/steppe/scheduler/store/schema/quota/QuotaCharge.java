package dev.steppe.scheduler.store.schema.quota;

import dev.steppe.model.allocation.Grant;
import dev.steppe.model.device.DeviceGrant;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.TaskPhase;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.schema.job.JobSpecReleaseTable;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What counts against a quota, by resource. The resources' names are stored.
 *
 * @param amounts none is zero
 */
public record QuotaCharge(Map<String, Long> amounts) {
    public static final QuotaCharge NONE = new QuotaCharge(Map.of());
    public static final String CPU = "cpu";
    public static final String CORES = "cores";
    public static final String MEMORY = "memory";
    public static final String MEMORY_MAX = "memory_max";
    public static final String DISK = "disk";
    public static final String NETWORK = "network";
    /** In bytes. */
    public static final String VARIABLES = "variables";

    public static String device(String name) {
        return "device " + name;
    }

    /** Nothing, once the allocation is no longer live. */
    public static QuotaCharge of(JobSpecReleaseTable releases, @Nullable Allocation allocation) {
        return allocation != null && allocation.live() ? of(releases.groupOf(allocation), allocation.grant()) : NONE;
    }

    /** For a grant whose cores and devices are not chosen yet, it is the least that any node would charge. */
    public static QuotaCharge of(TaskGroup group, Grant grant) {
        Map<String, Long> total = new HashMap<>();
        total.put(CPU, grant.total().cpu());
        total.put(MEMORY, grant.total().memoryMb());
        total.put(DISK, grant.total().diskMb());
        group.networks().forEach(it -> add(total, NETWORK, it.megabits()));
        Map<TaskPhase, Map<String, Long>> phases = new EnumMap<>(TaskPhase.class);
        for (Task task : group.tasks()) {
            add(total, CORES, task.resources().cores());
            task.resources().networks().forEach(it -> add(total, NETWORK, it.megabits()));
            Grant.TaskShare share = grant.tasks().get(task.name());
            if (share != null) {
                TaskPhase.of(task)
                        .forEach(it -> addTask(phases.computeIfAbsent(it, _ -> new HashMap<>()), task, share));
            }
        }
        phases.values().forEach(phase -> phase.forEach((name, amount) -> total.merge(name, amount, Math::max)));
        return NONE.plus(new QuotaCharge(total));
    }

    /** One device of this model. */
    public static QuotaCharge of(DeviceGroup model) {
        Map<String, Long> amounts = new HashMap<>();
        addDevices(amounts, model.vendor() + "/" + model.type() + "/" + model.name(), 1);
        return new QuotaCharge(amounts);
    }

    /** A variable counts with its encrypted size. */
    public static QuotaCharge of(VariableTable.@Nullable EncryptedVariable variable) {
        return variable == null
                ? NONE
                : new QuotaCharge(Map.of(VARIABLES, variable.ciphertext().length() * 3L / 4));
    }

    public long of(String resource) {
        return amounts.getOrDefault(resource, 0L);
    }

    public QuotaCharge plus(QuotaCharge other) {
        return merged(other, 1);
    }

    public QuotaCharge minus(QuotaCharge other) {
        return merged(other, -1);
    }

    /** Whether it has more than {@code other} of any resource. */
    public boolean exceeds(QuotaCharge other) {
        return amounts.keySet().stream().anyMatch(it -> of(it) > other.of(it));
    }

    private QuotaCharge merged(QuotaCharge other, int sign) {
        if (other.amounts.isEmpty()) {
            return this;
        }
        Map<String, Long> sum = new TreeMap<>(amounts);
        other.amounts.forEach((name, amount) -> sum.merge(name, sign * amount, Long::sum));
        sum.values().removeIf(it -> it == 0);
        return new QuotaCharge(Collections.unmodifiableMap(sum));
    }

    private static void addTask(Map<String, Long> amounts, Task task, Grant.TaskShare share) {
        add(amounts, MEMORY_MAX, Math.max(share.memoryMb(), share.memoryMaxMb()));
        if (share.devices().isEmpty()) {
            task.resources().deviceRequests().forEach(it -> addDevices(amounts, it.name(), it.count()));
        }
        for (DeviceGrant it : share.devices()) {
            addDevices(
                    amounts,
                    it.vendor() + "/" + it.type() + "/" + it.name(),
                    it.deviceIds().size());
        }
    }

    /** A device counts under each name that a limit may have for it: by type, by vendor and by model. */
    private static void addDevices(Map<String, Long> amounts, String name, int count) {
        String[] parts = name.split("/", 3);
        add(amounts, device(name), count);
        if (parts.length > 1) {
            addDevices(amounts, parts.length == 2 ? parts[1] : parts[0] + "/" + parts[1], count);
        }
    }

    private static void add(Map<String, Long> amounts, String name, long amount) {
        amounts.merge(name, Math.max(0, amount), Long::sum);
    }
}
