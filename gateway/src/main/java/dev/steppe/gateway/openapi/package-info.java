/** Describes the whole public API. */
@NullMarked
package dev.steppe.gateway.openapi;

import org.jspecify.annotations.NullMarked;
