/** Describes a service's public routes, from the controllers that serve them. */
@NullMarked
package dev.steppe.kit.openapi;

import org.jspecify.annotations.NullMarked;
