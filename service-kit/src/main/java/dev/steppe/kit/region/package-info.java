/** The other regions of a federation, and how to reach them. */
@NullMarked
package dev.steppe.kit.region;

import org.jspecify.annotations.NullMarked;
