/** The task API: the public API, on a socket in each task's secrets/. */
@NullMarked
package dev.steppe.agent.api.task;

import org.jspecify.annotations.NullMarked;
