/** Cron expressions, and the rules of a periodic block, for the scheduler and for checks without a cluster. */
@NullMarked
package dev.steppe.model.internal.cron;

import org.jspecify.annotations.NullMarked;
