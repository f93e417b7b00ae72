/** A whole cluster in one JVM, its services still talking HTTP. */
@NullMarked
package dev.steppe.dev;

import org.jspecify.annotations.NullMarked;
