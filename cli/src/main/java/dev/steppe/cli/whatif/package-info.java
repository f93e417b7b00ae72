/** Asks what a change to the cluster would do. */
@NullMarked
package dev.steppe.cli.whatif;

import org.jspecify.annotations.NullMarked;
