/** Serves the web console's files. The console itself is a client of the public API like any other. */
@NullMarked
package dev.steppe.gateway.console;

import org.jspecify.annotations.NullMarked;
