/** Taking in another cluster's objects, without replacing what was changed here. */
@NullMarked
package dev.steppe.scheduler.migration;

import org.jspecify.annotations.NullMarked;
