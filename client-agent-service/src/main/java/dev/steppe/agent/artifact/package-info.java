/** Downloads a task's artifacts and unpacks them inside its directory. */
@NullMarked
package dev.steppe.agent.artifact;

import org.jspecify.annotations.NullMarked;
