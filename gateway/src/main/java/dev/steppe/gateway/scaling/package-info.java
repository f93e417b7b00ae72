/** Turns away scaling requests that cannot succeed. */
@NullMarked
package dev.steppe.gateway.scaling;

import org.jspecify.annotations.NullMarked;
