/** The streams and environment of a command, and how it lays out text. */
@NullMarked
package dev.steppe.cli.terminal;

import org.jspecify.annotations.NullMarked;
