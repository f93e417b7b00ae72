/** The variables that a task gets, and what `${...}` means in its job. */
@NullMarked
package dev.steppe.agent.environment;

import org.jspecify.annotations.NullMarked;
