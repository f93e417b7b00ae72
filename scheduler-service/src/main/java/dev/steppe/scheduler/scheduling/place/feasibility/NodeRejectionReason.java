package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import java.util.List;
import java.util.Locale;

/** Why a node cannot take an allocation. {@code reason} is for people to read: decide by the type, never by it. */
public sealed interface NodeRejectionReason extends NodeResourceOffer {
    String reason();

    /** The node breaks a rule, and more room on it would not help. */
    sealed interface Filtered extends NodeRejectionReason {
        /** What the job asks for, where {@link #reason} says what is wrong. */
        default String rule() {
            return reason();
        }
    }

    /** The node fails a constraint, or is outside the job's pool or datacenters. */
    record Unmatched(String reason) implements Filtered {}

    /** The node has no such driver, volume, host network or property. */
    record Missing(String rule) implements Filtered {
        @Override
        public String reason() {
            return "missing " + rule;
        }
    }

    /** Other allocations have the volume, for as long as they run. */
    record InUse(String rule) implements Filtered {
        @Override
        public String reason() {
            return "missing " + rule;
        }
    }

    /** The job's own allocations already use the node, or its value of a property, as often as the job allows. */
    record NotDistinct(String reason) implements Filtered {}

    /** The node is short of a resource by {@code lacking}, in that resource's unit. */
    record Exhausted(Resource resource, String reason, long lacking) implements NodeRejectionReason {
        public Exhausted(Resource resource, long lacking) {
            this(resource, resource.name().toLowerCase(Locale.ROOT), lacking);
        }

        static Exhausted ofDevices(String name, long lacking) {
            return new Exhausted(Resource.DEVICES, "devices: " + name, lacking);
        }
    }

    /** What the node would grant is more than the namespace's quota has left. */
    record OverQuota(List<QuotaLedger.Shortfall> shortfalls) implements NodeRejectionReason {
        @Override
        public String reason() {
            return "quota";
        }
    }

    enum Resource {
        CORES,
        CPU,
        MEMORY,
        DISK,
        PORTS,
        DEVICES
    }
}
