/** Starts a Steppe service, alone in its JVM or beside others. */
@NullMarked
package dev.steppe.kit;

import org.jspecify.annotations.NullMarked;
