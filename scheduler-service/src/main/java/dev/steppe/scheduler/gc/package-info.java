/** Deleting what has ended and is no longer needed. */
@NullMarked
package dev.steppe.scheduler.gc;

import org.jspecify.annotations.NullMarked;
