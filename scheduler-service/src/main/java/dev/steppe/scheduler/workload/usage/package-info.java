/** What tasks really use, as their agents report it to the leader. */
@NullMarked
package dev.steppe.scheduler.workload.usage;

import org.jspecify.annotations.NullMarked;
