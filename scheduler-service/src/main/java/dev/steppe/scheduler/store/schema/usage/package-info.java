/** The history of what tasks use, and the recommendations that follow from it. */
@NullMarked
package dev.steppe.scheduler.store.schema.usage;

import org.jspecify.annotations.NullMarked;
