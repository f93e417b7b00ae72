/** The parts of an allocation that the scheduler and an agent both see. */
@NullMarked
package dev.steppe.model.allocation;

import org.jspecify.annotations.NullMarked;
