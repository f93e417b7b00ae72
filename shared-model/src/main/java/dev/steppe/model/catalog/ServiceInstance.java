package dev.steppe.model.catalog;

import dev.steppe.model.Withers;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** One entry of the catalogue. {@code taskName} is empty for a service of the group. */
@Withers
public record ServiceInstance(
        String id,
        String serviceName,
        String namespace,
        String jobId,
        String allocId,
        String taskName,
        String nodeId,
        String nodeName,
        String datacenter,
        String address,
        int port,
        List<String> tags,
        Map<String, String> meta,
        ServiceHealth health,
        long createIndex,
        long modifyIndex)
        implements ServiceInstanceBuilder.With {

    /** Picks by rendezvous hashing: a key keeps its instances while others come and go. */
    public static List<ServiceInstance> choose(Collection<ServiceInstance> instances, long count, String key) {
        return instances.stream()
                .map(it ->
                        Map.entry(UUID.nameUUIDFromBytes((key + "|" + it.id()).getBytes(StandardCharsets.UTF_8)), it))
                .sorted(Map.Entry.comparingByKey())
                .limit(count)
                .map(Map.Entry::getValue)
                .toList();
    }
}
