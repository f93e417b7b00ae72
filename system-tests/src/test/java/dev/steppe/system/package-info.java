/** Tests of the whole system, on real processes. */
@NullMarked
package dev.steppe.system;

import org.jspecify.annotations.NullMarked;
