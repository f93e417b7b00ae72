/** The alloc commands. */
@NullMarked
package dev.steppe.cli.allocation;

import org.jspecify.annotations.NullMarked;
