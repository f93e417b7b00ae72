/** Variables: small sets of secret values under a path. */
@NullMarked
package dev.steppe.model.variable;

import org.jspecify.annotations.NullMarked;
