/** What agents tell the leader of the CPU and memory that tasks use. */
@NullMarked
package dev.steppe.model.protocol.usage;

import org.jspecify.annotations.NullMarked;
