/** The built-in autoscaler: the leader runs the checks of each scaling policy, and scales by the guarded command. */
@NullMarked
package dev.steppe.scheduler.autoscaling;

import org.jspecify.annotations.NullMarked;
