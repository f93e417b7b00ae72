/** Lets a group's allocations take turns to restart when a template or a token changes. */
@NullMarked
package dev.steppe.scheduler.workload.restart;

import org.jspecify.annotations.NullMarked;
