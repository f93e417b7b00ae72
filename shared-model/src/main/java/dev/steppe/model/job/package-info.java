/** A job as users write it: its records, defaults and rules. */
@NullMarked
package dev.steppe.model.job;

import org.jspecify.annotations.NullMarked;
