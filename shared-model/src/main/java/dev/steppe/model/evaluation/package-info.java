/** The scheduler's units of work. */
@NullMarked
package dev.steppe.model.evaluation;

import org.jspecify.annotations.NullMarked;
