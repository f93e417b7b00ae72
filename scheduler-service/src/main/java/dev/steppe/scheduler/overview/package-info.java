/** The whole cluster at a glance, from running totals. */
@NullMarked
package dev.steppe.scheduler.overview;

import org.jspecify.annotations.NullMarked;
