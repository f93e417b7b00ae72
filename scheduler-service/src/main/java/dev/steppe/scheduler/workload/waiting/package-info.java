/** Jobs that wait: for their dependencies, or for a turn under their parent's cap. */
@NullMarked
package dev.steppe.scheduler.workload.waiting;

import org.jspecify.annotations.NullMarked;
