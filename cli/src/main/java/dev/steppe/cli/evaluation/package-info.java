/** The commands for evaluations. */
@NullMarked
package dev.steppe.cli.evaluation;

import org.jspecify.annotations.NullMarked;
