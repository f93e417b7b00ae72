/** Which release each member runs, and raising the cluster's feature version once all of them know the next one. */
@NullMarked
package dev.steppe.scheduler.replication.upgrade;

import org.jspecify.annotations.NullMarked;
