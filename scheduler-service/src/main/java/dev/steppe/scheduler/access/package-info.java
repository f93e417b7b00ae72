/** Decides, route by route, who may call the public API. */
@NullMarked
package dev.steppe.scheduler.access;

import org.jspecify.annotations.NullMarked;
