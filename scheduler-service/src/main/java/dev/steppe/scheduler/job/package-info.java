/** Registering, reading, stopping and reverting jobs. */
@NullMarked
package dev.steppe.scheduler.job;

import org.jspecify.annotations.NullMarked;
