/**
 * The journal that the schedulers replicate among themselves. Apache Ratis does the consensus, and no other package uses
 * it. Start with {@link dev.steppe.scheduler.store.journal.raft.RaftJournal}.
 */
@NullMarked
package dev.steppe.scheduler.store.journal.raft;

import org.jspecify.annotations.NullMarked;
