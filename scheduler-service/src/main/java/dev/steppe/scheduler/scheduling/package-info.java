/** Scheduling as a function from state and an evaluation to a plan, and the rules for applying one. */
@NullMarked
package dev.steppe.scheduler.scheduling;

import org.jspecify.annotations.NullMarked;
