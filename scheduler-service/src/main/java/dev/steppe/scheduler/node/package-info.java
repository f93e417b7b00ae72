/** Nodes as the scheduler sees them: joining, liveness, reports, and what each should run. */
@NullMarked
package dev.steppe.scheduler.node;

import org.jspecify.annotations.NullMarked;
