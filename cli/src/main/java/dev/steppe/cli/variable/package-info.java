/** The var commands. */
@NullMarked
package dev.steppe.cli.variable;

import org.jspecify.annotations.NullMarked;
