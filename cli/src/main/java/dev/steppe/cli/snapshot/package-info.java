/** The snapshot commands. */
@NullMarked
package dev.steppe.cli.snapshot;

import org.jspecify.annotations.NullMarked;
