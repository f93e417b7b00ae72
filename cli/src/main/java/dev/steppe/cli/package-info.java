/** The steppe command. */
@NullMarked
package dev.steppe.cli;

import org.jspecify.annotations.NullMarked;
