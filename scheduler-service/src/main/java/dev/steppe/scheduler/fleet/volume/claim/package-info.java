/** A claim's life: granted at its agent's request, attached, released and detached. */
@NullMarked
package dev.steppe.scheduler.fleet.volume.claim;

import org.jspecify.annotations.NullMarked;
