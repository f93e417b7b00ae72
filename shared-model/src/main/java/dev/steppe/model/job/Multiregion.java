package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The regions that a job runs in, in the order in which it is rolled out. */
public record Multiregion(@Default("{}") Strategy strategy, List<Region> regions) {
    public static final String FAIL_ALL = "fail_all";
    public static final String FAIL_LOCAL = "fail_local";

    /** A {@code maxParallel} of 0 rolls out to every region at once. */
    public record Strategy(int maxParallel, String onFailure) {}

    public record Region(
            String name, @Default("1") int count, List<String> datacenters, String nodePool, Map<String, String> meta) {
        /** The job as this region runs it. Only a group whose count is 0 takes the region's. */
        public Job adapt(Job job) {
            Map<String, String> merged = new LinkedHashMap<>(job.meta());
            merged.putAll(meta);
            return job.mapGroups(group -> group.count() == 0 ? group.withCount(count) : group)
                    .with()
                    .region(name)
                    .datacenters(datacenters.isEmpty() ? job.datacenters() : datacenters)
                    .nodePool(nodePool.isEmpty() ? job.nodePool() : nodePool)
                    .meta(Collections.unmodifiableMap(merged))
                    .build();
        }
    }

    public List<String> names() {
        return regions.stream().map(Region::name).toList();
    }

    public Optional<Region> region(String name) {
        return regions.stream().filter(region -> region.name().equals(name)).findFirst();
    }
}
