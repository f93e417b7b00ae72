package dev.steppe.scheduler.store.schema.volume;

import dev.steppe.model.Refusal;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.SecondaryIndex;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Volumes, and the claims on them. */
public record VolumeTable(TableRows<String, StoredVolume> rows, TableRows<String, VolumeClaim> claims) {
    private static final SecondaryIndex<String, StoredVolume, Integer> BY_HOST_NAME =
            SecondaryIndex.on(it -> it.spec().type() == VolumeSpec.VolumeKind.HOST
                    ? VolumeSpec.keyOf(it.spec().namespace(), it.spec().name())
                    : null);
    private static final SecondaryIndex<String, VolumeClaim, Integer> BY_VOLUME =
            SecondaryIndex.on(VolumeClaim::volume);
    private static final SecondaryIndex<String, VolumeClaim, Integer> BY_NODE = SecondaryIndex.on(VolumeClaim::nodeId);
    private static final SecondaryIndex<Boolean, VolumeClaim, Integer> AWAITING_CONTROLLER =
            SecondaryIndex.on(it -> it.awaitsController() ? true : null);

    public static final Table<String, StoredVolume> TABLE = new Table<>(
            "volume",
            String.class,
            StoredVolume.class,
            it -> it.spec().key(),
            StoredVolume::modifyIndex,
            (row, before, index, now) -> row.withCreateIndex(before == null ? index : before.createIndex())
                    .withModifyIndex(index),
            List.of(BY_HOST_NAME));

    public static final Table<String, VolumeClaim> CLAIMS = new Table<>(
            "volume-claim",
            String.class,
            VolumeClaim.class,
            VolumeClaim::key,
            VolumeClaim::index,
            (row, before, index, now) -> row.withIndex(index),
            List.of(BY_VOLUME, BY_NODE, AWAITING_CONTROLLER));

    public static BlockingQueryWatchScope scopeOfClaimsOn(String volume) {
        return BlockingQueryWatchScope.of(CLAIMS, BY_VOLUME, volume);
    }

    public Optional<StoredVolume> find(String key) {
        return rows.find(key);
    }

    public StoredVolume require(String namespace, String id) {
        return find(VolumeSpec.keyOf(namespace, id)).orElseThrow(() -> Refusal.notFound("volume", id));
    }

    public Stream<StoredVolume> withPrefix(String namespace, String prefix) {
        String start = VolumeSpec.keyOf(namespace, prefix);
        return rows.range(start, key -> key.startsWith(start));
    }

    /** At most one on each node. */
    public Collection<StoredVolume> hostVolumesNamed(String namespace, String name) {
        return rows.in(BY_HOST_NAME, VolumeSpec.keyOf(namespace, name));
    }

    public Collection<VolumeClaim> claimsOn(String volume) {
        return claims.in(BY_VOLUME, volume);
    }

    public List<VolumeClaim> claimsOf(String allocationId) {
        String start = allocationId + "/";
        return claims.all().isEmpty()
                ? List.of()
                : claims.range(start, key -> key.startsWith(start)).toList();
    }

    public Collection<VolumeClaim> claimsOnNode(String nodeId) {
        return claims.in(BY_NODE, nodeId);
    }

    /** The granted claims of one node on one volume, which share an attachment. */
    public List<VolumeClaim> grantedOn(String volume, String nodeId) {
        return claimsOnNode(nodeId).stream()
                .filter(it -> it.granted() && it.volume().equals(volume))
                .toList();
    }

    public Set<String> nodesWithClaims() {
        return claims.groupNames(BY_NODE);
    }

    public Collection<VolumeClaim> awaitingController() {
        return claims.in(AWAITING_CONTROLLER, true);
    }
}
