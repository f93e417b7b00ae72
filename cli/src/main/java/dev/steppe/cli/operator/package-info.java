/** The commands about the cluster as a whole. */
@NullMarked
package dev.steppe.cli.operator;

import org.jspecify.annotations.NullMarked;
