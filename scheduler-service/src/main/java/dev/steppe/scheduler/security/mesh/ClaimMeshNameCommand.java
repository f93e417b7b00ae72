package dev.steppe.scheduler.security.mesh;

import dev.steppe.model.Refusal;
import dev.steppe.model.mesh.MeshService;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.state.MeshNameOwners;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Gives a name a namespace and a virtual address, and forgets the names that nobody holds any more. */
record ClaimMeshNameCommand(String name, String namespace, boolean exclusive) implements Command<MeshService> {
    static final int MAX_SERVICES = 10_000;

    @Override
    public MeshService decide(Transaction tx) {
        MeshNameOwners owners = new MeshNameOwners(tx);
        MeshService known = tx.rows(MeshTables.SERVICES).get(name);
        if (known != null) {
            if (known.namespace().equals(namespace)) {
                return known;
            }
            if (exclusive && owners.holds(known.namespace(), name)) {
                throw Refusal.conflict(MeshNameOwners.refusalOf(name));
            }
            return exclusive ? tx.put(known.withNamespace(namespace)) : known;
        }
        // Taken before the deletions, so that an address that a client still remembers does not lead elsewhere at once.
        List<MeshService> claims = List.copyOf(tx.rows(MeshTables.SERVICES).all());
        Set<String> taken = claims.stream().map(MeshService::virtualAddress).collect(Collectors.toSet());
        claims.stream().filter(claim -> !owners.isHeld(claim.name())).forEach(tx::delete);
        if (tx.rows(MeshTables.SERVICES).all().size() >= MAX_SERVICES) {
            throw Refusal.conflict(
                    "the mesh has " + MAX_SERVICES + " services, which is its limit; purge jobs that are done");
        }
        // The search starts at a place that depends on the name alone, so a name that comes back has its old address.
        int addresses = 250 * 250;
        String address = IntStream.range(0, addresses)
                .mapToObj(step ->
                        MeshService.virtualAddress((Math.floorMod(name.hashCode(), addresses) + step) % addresses))
                .filter(candidate -> !taken.contains(candidate))
                .findFirst()
                .orElseThrow();
        return tx.put(new MeshService(name, namespace, address, 0));
    }
}
