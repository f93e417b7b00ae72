/** Mounts the volumes that allocations claim, and makes host volumes. */
@NullMarked
package dev.steppe.agent.hooks.volume;

import org.jspecify.annotations.NullMarked;
