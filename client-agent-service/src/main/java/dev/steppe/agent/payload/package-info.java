/** Hands a dispatched job's payload to its tasks. */
@NullMarked
package dev.steppe.agent.payload;

import org.jspecify.annotations.NullMarked;
