package dev.steppe.model.catalog;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import dev.steppe.model.job.Service;
import dev.steppe.model.version.SinceFeatureVersion;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the catalogue. {@code taskName} is empty for a service of the group.
 *
 * @param provider null if an agent of the first release registered it
 * @param external set if no job runs it; it is then in the default namespace, and has no job or allocation
 */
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
        long modifyIndex,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        Service.@Nullable Provider provider,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<CheckStatus> checks,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable
        External external)
        implements ServiceInstanceBuilder.With {

    /**
     * @param id as it was registered, which is unique only on its node
     * @param usesNodeAddress whether it was registered without an address of its own
     */
    @JsonTypeName("ServiceInstanceExternal")
    public record External(String id, boolean usesNodeAddress, int passingWeight, int warningWeight) {}

    public ServiceInstance(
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
            long modifyIndex) {
        this(
                id,
                serviceName,
                namespace,
                jobId,
                allocId,
                taskName,
                nodeId,
                nodeName,
                datacenter,
                address,
                port,
                tags,
                meta,
                health,
                createIndex,
                modifyIndex,
                null,
                List.of(),
                null);
    }

    /** Whether it has Consul's names, and shows in Consul's API. As on Nomad, a service of the nomad provider does not. */
    public boolean isInConsul() {
        return provider != Service.Provider.NOMAD;
    }

    /** Whether Nomad's API gives it to proxies. They do not judge health, so a Consul service is held back until it passes. */
    public boolean isOffered() {
        return provider != Service.Provider.CONSUL || health.takesTraffic();
    }

    /** Its ID in Consul's API. */
    public String consulId() {
        return external == null ? id : external.id();
    }

    /** Tags match in any case, as in Consul. */
    public boolean hasTag(String tag) {
        return tags.stream().anyMatch(tag::equalsIgnoreCase);
    }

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
