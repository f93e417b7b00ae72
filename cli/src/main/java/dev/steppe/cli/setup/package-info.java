/** Writes the folders from which a cluster's machines are installed. */
@NullMarked
package dev.steppe.cli.setup;

import org.jspecify.annotations.NullMarked;
