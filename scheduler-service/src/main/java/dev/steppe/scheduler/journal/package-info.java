/** The durable log of opaque bytes that the cluster's state is rebuilt from. */
@NullMarked
package dev.steppe.scheduler.journal;

import org.jspecify.annotations.NullMarked;
