/** Runs a user's command inside a task, over a WebSocket. */
@NullMarked
package dev.steppe.agent.exec;

import org.jspecify.annotations.NullMarked;
