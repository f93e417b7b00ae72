package dev.steppe.scheduler.fleet.volume;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.model.volume.VolumeSpec.VolumeKind;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.state.JobEvaluationRequester;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Duration;
import java.util.Collection;
import java.util.stream.Stream;

/** Adds a volume, or changes what may be changed of one. */
public record PutVolumeCommand(StoredVolume volume) implements Command<StoredVolume> {

    @Override
    public StoredVolume decide(Transaction tx) {
        VolumeSpec spec = volume.spec();
        tx.namespaces().require(spec.namespace());
        StoredVolume before = tx.volumes().rows().get(spec.key());
        if (before == null && tx.volumes().rows().all().size() >= Limits.VOLUMES) {
            throw Refusal.invalid("a region can have at most " + Limits.VOLUMES + " volumes");
        }
        if (before != null && !before.deleting()) {
            checkChange(before.spec(), tx.volumes().claimsOn(spec.key()));
        }
        aliases(tx, spec)
                .filter(other ->
                        !(other.isUnrestricted() && spec.isUnrestricted()) && (mayWrite(other) || mayWrite(spec)))
                .findFirst()
                .ifPresent(other -> {
                    throw Refusal.conflict(
                            "%s names the same storage as %s of namespace %s, so their access modes could not be kept; use that one, or choose another name or source"
                                    .formatted(spec, other, Problems.quote(other.namespace())));
                });
        // A job for every node may have no blocked evaluation to wake.
        tx.jobs()
                .onEveryNode()
                .forEach(stored -> tx.jobs()
                        .find(stored.key())
                        .filter(job -> job.namespace().equals(spec.namespace())
                                && job.taskGroups().stream()
                                        .anyMatch(it -> !it.volumes().isEmpty()))
                        .ifPresent(job -> JobEvaluationRequester.request(tx, job, Trigger.NODE_UPDATE, Duration.ZERO)));
        return tx.put(volume.withOwner(before == null ? null : before.owner()));
    }

    /** The other volumes that stand for the same data or, on a host volume's node, have its name. */
    static Stream<VolumeSpec> aliases(StateTableReadAccess state, VolumeSpec spec) {
        return state.volumes().rows().all().stream()
                .map(StoredVolume::spec)
                .filter(other -> other.type() == spec.type() && !other.key().equals(spec.key()))
                .filter(other -> switch (spec.type()) {
                    case CSI ->
                        !spec.externalId().isEmpty()
                                && other.pluginId().equals(spec.pluginId())
                                && other.externalId().equals(spec.externalId());
                    case MOUNT -> other.source().equals(spec.source());
                    case HOST ->
                        other.nodeId().equals(spec.nodeId())
                                && other.namespace().equals(spec.namespace())
                                && other.name().equals(spec.name());
                });
    }

    private static boolean mayWrite(VolumeSpec spec) {
        return spec.type() == VolumeKind.HOST
                || spec.requestedCapabilities().stream()
                        .anyMatch(it -> it.mode().maxWriters() > 0);
    }

    private void checkChange(VolumeSpec before, Collection<VolumeClaim> claims) {
        VolumeSpec after = volume.spec();
        Problems problems = new Problems();
        String fixed = "cannot be changed; deregister the volume first";
        problems.require(before.type() == after.type(), "Type", fixed);
        problems.require(before.jobSource().equals(after.jobSource()), "Name", fixed);
        problems.require(before.pluginId().equals(after.pluginId()), "PluginID", fixed);
        problems.require(before.externalId().equals(after.externalId()), "ExternalID", fixed);
        problems.require(before.nodeId().equals(after.nodeId()), "NodeID", fixed);
        problems.require(
                after.capacity() == 0 || after.requestedCapacityMin() <= after.capacity(),
                "RequestedCapacityMin",
                "is more than the volume has, and Steppe does not grow volumes");
        String inUse = "cannot be changed while the volume is in use";
        problems.require(claims.isEmpty() || before.source().equals(after.source()), "Source", inUse);
        problems.require(claims.isEmpty() || before.mountOptions().equals(after.mountOptions()), "MountOptions", inUse);
        problems.require(
                claims.stream()
                        .allMatch(claim -> after.requestedCapabilities().stream()
                                .anyMatch(it -> it.mode() == claim.mode() && it.isBlock() == claim.block())),
                "RequestedCapabilities",
                "cannot lose a capability that is in use");
        problems.refuseIfAny("cannot update " + after);
    }
}
