/** {@code steppe cut-over}, which moves running jobs between Nomad and Steppe. */
@NullMarked
package dev.steppe.cli.migration.cutover;

import org.jspecify.annotations.NullMarked;
