package dev.steppe.scheduler.store.state;

import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;

/** Drops the claims of allocations that stop before they are granted a volume: no node has anything to confirm. */
final class UnusedClaimCleaner {
    private UnusedClaimCleaner() {}

    static void apply(Transaction tx) {
        if (tx.rows(VolumeTable.CLAIMS).all().isEmpty()) {
            return;
        }
        for (RowEdit<String, Allocation> edit : tx.edits(AllocationTable.TABLE)) {
            Allocation after = edit.after();
            if (after == null || !after.live()) {
                tx.volumes().claimsOf(edit.key()).stream()
                        .filter(claim -> !claim.granted())
                        .forEach(tx::delete);
            }
        }
    }
}
