/** The credentials of calls between services. */
@NullMarked
package dev.steppe.kit.trust;

import org.jspecify.annotations.NullMarked;
