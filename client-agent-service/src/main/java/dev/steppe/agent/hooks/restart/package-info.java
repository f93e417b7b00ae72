/** Restarts tasks for a changed template or token, in turn with the rest of their group. */
@NullMarked
package dev.steppe.agent.hooks.restart;

import org.jspecify.annotations.NullMarked;
