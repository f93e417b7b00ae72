/** The web console, in a real browser. */
@NullMarked
package dev.steppe.system.console;

import org.jspecify.annotations.NullMarked;
