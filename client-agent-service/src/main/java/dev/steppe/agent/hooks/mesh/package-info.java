/** Configures the HAProxy of each Connect sidecar. The proxy itself is a task, so it outlives the agent as any does. */
@NullMarked
package dev.steppe.agent.hooks.mesh;

import org.jspecify.annotations.NullMarked;
