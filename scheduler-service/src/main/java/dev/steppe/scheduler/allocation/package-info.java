/** Reading and stopping allocations. */
@NullMarked
package dev.steppe.scheduler.allocation;

import org.jspecify.annotations.NullMarked;
