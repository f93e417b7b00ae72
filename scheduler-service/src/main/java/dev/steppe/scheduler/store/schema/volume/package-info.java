/** The tables of volumes, and of allocations' claims on them. */
@NullMarked
package dev.steppe.scheduler.store.schema.volume;

import org.jspecify.annotations.NullMarked;
