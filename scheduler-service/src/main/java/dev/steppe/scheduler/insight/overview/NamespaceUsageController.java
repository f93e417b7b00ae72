package dev.steppe.scheduler.insight.overview;

import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Amount;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.usage.PresentUsage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The route behind {@code steppe usage}: what each namespace reserves, and what its tasks really use. */
@RestController
final class NamespaceUsageController {
    private final PresentUsage present;

    /** @param allocations those that hold resources */
    record NamespaceUsage(
            String namespace, String quota, long allocations, ReservedResources reserved, MeasuredUse used) {}

    /** @param devices by vendor and type */
    record ReservedResources(long cpu, long memoryMb, long diskMb, Map<String, Long> devices) {
        static ReservedResources of(Amount total) {
            Map<String, Long> devices = new TreeMap<>();
            total.named().forEach((name, shares) -> devices.merge(DeviceGroup.kindOf(name), shares, Long::sum));
            return new ReservedResources(total.cpu(), total.memoryMb(), total.diskMb(), devices);
        }
    }

    /** @param allocations how many were measured; one that has just started, or whose node is silent, is not */
    record MeasuredUse(long cpu, long memoryMb, int allocations) {
        static MeasuredUse of(PresentUsage.Use use) {
            return new MeasuredUse(
                    Math.round(use.cpuMhz()), Math.ceilDiv(use.memoryBytes(), 1 << 20), use.allocations());
        }
    }

    NamespaceUsageController(PresentUsage present) {
        this.present = present;
    }

    /** Unlike other lists, it has every namespace unless one is named. */
    @GetMapping("/v1/steppe/usage")
    List<NamespaceUsage> usage(ApiRequest query) {
        ClusterState state = query.state();
        Predicate<String> shown = query.text("namespace").isEmpty() ? query::maySee : query::selectsNamespace;
        if (!query.text("namespace").isEmpty() && !query.namespace().equals(ApiRequest.ALL_NAMESPACES)) {
            query.authorizeNamespace(query.namespace());
            state.namespaces().require(query.namespace());
        }
        Map<String, Amount> reserved = new HashMap<>();
        Map<String, Long> counts = new HashMap<>();
        query.scan(state.allocations().all()).filter(Allocation::live).forEach(it -> {
            reserved.merge(it.job().namespace(), it.grant().total(), Amount::plus);
            counts.merge(it.job().namespace(), 1L, Long::sum);
        });
        Map<String, PresentUsage.Use> used = present.byNamespace();
        // Work that is found after a restore may be in a namespace that the backup lacks.
        return Stream.concat(state.namespaces().withPrefix("").map(Namespace::name), counts.keySet().stream())
                .distinct()
                .sorted()
                .filter(shown)
                .map(name -> new NamespaceUsage(
                        name,
                        state.quotas().nameFor(name),
                        counts.getOrDefault(name, 0L),
                        ReservedResources.of(reserved.getOrDefault(name, Amount.ZERO)),
                        MeasuredUse.of(
                                counts.containsKey(name)
                                        ? used.getOrDefault(name, PresentUsage.Use.NONE)
                                        : PresentUsage.Use.NONE)))
                .toList();
    }
}
