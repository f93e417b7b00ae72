/** The commands for scaling policies. */
@NullMarked
package dev.steppe.cli.scaling;

import org.jspecify.annotations.NullMarked;
