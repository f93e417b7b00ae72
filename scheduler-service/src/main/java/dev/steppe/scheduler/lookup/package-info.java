/** Answers what agents ask for their tasks' templates. */
@NullMarked
package dev.steppe.scheduler.lookup;

import org.jspecify.annotations.NullMarked;
