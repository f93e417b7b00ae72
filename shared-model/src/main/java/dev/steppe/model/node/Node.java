package dev.steppe.model.node;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.Withers;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.model.version.SoftwareRelease;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A machine: what its agent reports, and what the scheduler and operators decide ({@code status} to the indexes). */
@Withers
public record Node(
        String id,
        String name,
        String datacenter,
        String nodeClass,
        String nodePool,
        String httpAddr,
        Map<String, String> attributes,
        Map<String, String> meta,
        Map<String, Driver> drivers,
        Map<String, HostVolume> hostVolumes,
        NodeResources nodeResources,
        ReservedResources reservedResources,
        NodeStatus status,
        String statusDescription,
        Instant statusChangedAt,
        Eligibility schedulingEligibility,
        @Nullable DrainStrategy drainStrategy,
        @Nullable DrainRecord lastDrain,
        List<Event> events,
        long createIndex,
        long modifyIndex,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<CsiPluginInstance> csiPlugins)
        implements NodeBuilder.With {

    public Node(
            String id,
            String name,
            String datacenter,
            String nodeClass,
            String nodePool,
            String httpAddr,
            Map<String, String> attributes,
            Map<String, String> meta,
            Map<String, Driver> drivers,
            Map<String, HostVolume> hostVolumes,
            NodeResources nodeResources,
            ReservedResources reservedResources,
            NodeStatus status,
            String statusDescription,
            Instant statusChangedAt,
            Eligibility schedulingEligibility,
            @Nullable DrainStrategy drainStrategy,
            @Nullable DrainRecord lastDrain,
            List<Event> events,
            long createIndex,
            long modifyIndex) {
        this(
                id,
                name,
                datacenter,
                nodeClass,
                nodePool,
                httpAddr,
                attributes,
                meta,
                drivers,
                hostVolumes,
                nodeResources,
                reservedResources,
                status,
                statusDescription,
                statusChangedAt,
                schedulingEligibility,
                drainStrategy,
                lastDrain,
                events,
                createIndex,
                modifyIndex,
                List.of());
    }

    /** The attribute in which an agent says why its node can take no new work just now, such as a full disk. */
    public static final String UNAVAILABLE = "unique.unavailable";

    /** The attribute in which an agent gives its {@link SoftwareRelease}. */
    public static final String RELEASE = "steppe.release";

    /** An attribute that the agents of every release report. */
    public static final String SERVICE_DISCOVERY = "nomad.service_discovery";

    /** The attribute that an agent sets to its address if Nomad's clients can read logs and files there. */
    public static final String DIRECT_ADDRESS = "unique.advertise.address";

    private static final int EVENTS_KEPT = 10;

    public enum Eligibility {
        ELIGIBLE,
        INELIGIBLE
    }

    /** @param schema what a plug-in declares; null for a built-in driver */
    public record Driver(
            boolean detected,
            boolean healthy,
            String healthDescription,
            Map<String, String> attributes,

            @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            DriverSchema schema) {
        public static final Driver HEALTHY = new Driver(true, true, "Healthy", Map.of());

        public Driver(boolean detected, boolean healthy, String healthDescription, Map<String, String> attributes) {
            this(detected, healthy, healthDescription, attributes, null);
        }

        public Driver withSchema(@Nullable DriverSchema declared) {
            return new Driver(detected, healthy, healthDescription, attributes, declared);
        }
    }

    public record HostVolume(String name, String path, boolean readOnly) {}

    public record Event(String subsystem, String message, Map<String, String> details, Instant timestamp) {}

    /** A ready node in the default pool that has only a name and resources so far. */
    public static Node of(String id, String name, String datacenter, NodeResources resources) {
        return new Node(
                id,
                name,
                datacenter,
                "",
                "default",
                "",
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                resources,
                ReservedResources.NONE,
                NodeStatus.READY,
                "",
                Instant.EPOCH,
                Eligibility.ELIGIBLE,
                null,
                null,
                List.of(),
                0,
                0);
    }

    /** Whether new work may be placed here. */
    public boolean schedulable() {
        return status == NodeStatus.READY && effectiveEligibility() == Eligibility.ELIGIBLE && drainStrategy == null;
    }

    /** Why the agent asks for no new work; empty if it does not. */
    public String unavailableReason() {
        return attributes.getOrDefault(UNAVAILABLE, "");
    }

    /**
     * The eligibility that operators set, unless the agent declines new work. The operators' setting applies again once
     * the agent recovers.
     */
    public Eligibility effectiveEligibility() {
        return attributes.containsKey(UNAVAILABLE) ? Eligibility.INELIGIBLE : schedulingEligibility;
    }

    /** The release of the node's agent. A passive or simulated node has no agent that could be too old. */
    public SoftwareRelease agentRelease() {
        String reported = attributes.get(RELEASE);
        return reported == null && !attributes.containsKey(SERVICE_DISCOVERY)
                ? SoftwareRelease.CURRENT
                : SoftwareRelease.parse(reported);
    }

    /** What allocations may use: the machine, less what is reserved. */
    public Amount capacity() {
        return nodeResources.devices().isEmpty()
                ? baseCapacity()
                : baseCapacity().plus(nodeResources.namedAmount());
    }

    /** The CPU, memory and disk of {@link #capacity}, which cost the same to find on any node. */
    public Amount baseCapacity() {
        return nodeResources.amount().minus(reservedResources.amount());
    }

    public Node noting(String subsystem, String message, Instant time) {
        return noting(new Event(subsystem, message, Map.of(), time));
    }

    public Node noting(Event event) {
        Stream<Event> kept = events.stream().skip(Math.max(0, events.size() + 1 - EVENTS_KEPT));
        return withEvents(Stream.concat(kept, Stream.of(event)).toList());
    }
}
