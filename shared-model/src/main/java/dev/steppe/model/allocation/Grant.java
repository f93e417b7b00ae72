package dev.steppe.model.allocation;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.device.DeviceGrant;
import dev.steppe.model.node.Amount;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.List;
import java.util.Map;

/**
 * The resources given to an allocation. {@code total} is what counts against the node, which is less than the tasks'
 * sum when some of them never run at the same time.
 */
public record Grant(Amount total, Map<String, TaskShare> tasks, List<Port> ports) {

    public record TaskShare(
            int cpu,
            int memoryMb,
            int memoryMaxMb,
            List<Integer> cores,

            @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
            List<DeviceGrant> devices) {
        public TaskShare(int cpu, int memoryMb, int memoryMaxMb, List<Integer> cores) {
            this(cpu, memoryMb, memoryMaxMb, cores, List.of());
        }
    }

    /** {@code task} is empty unless the port was asked for in a task's own resources. */
    public record Port(String label, int value, int to, String hostIp, String task) {}
}
