/** Reads the output of tasks. */
@NullMarked
package dev.steppe.cli.logs;

import org.jspecify.annotations.NullMarked;
