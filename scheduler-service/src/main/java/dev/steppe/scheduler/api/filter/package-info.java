/** The language of the {@code filter} parameter. */
@NullMarked
package dev.steppe.scheduler.api.filter;

import org.jspecify.annotations.NullMarked;
