package dev.steppe.scheduler.store.journal;

import dev.steppe.model.version.SoftwareRelease;

/**
 * A replica as it describes itself.
 *
 * @param index the newest index that it has published
 * @param stranded whether it holds committed state that the journal has lost
 * @param release as {@link SoftwareRelease#text} gives it; empty from the first release
 */
public record ReplicaMember(String address, long index, boolean stranded, String release) {
    /** A replica of this release. */
    public ReplicaMember(String address, long index, boolean stranded) {
        this(address, index, stranded, SoftwareRelease.CURRENT.text());
    }
}
