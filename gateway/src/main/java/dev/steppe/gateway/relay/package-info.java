/** Passes the public API through to the schedulers. */
@NullMarked
package dev.steppe.gateway.relay;

import org.jspecify.annotations.NullMarked;
