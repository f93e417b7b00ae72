/** Turns job files into JSON for clients that cannot. */
@NullMarked
package dev.steppe.gateway.parsing;

import org.jspecify.annotations.NullMarked;
