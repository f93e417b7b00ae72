/** Calls to schedulers, and the relay that passes a request on as bytes. */
@NullMarked
package dev.steppe.kit.client;

import org.jspecify.annotations.NullMarked;
