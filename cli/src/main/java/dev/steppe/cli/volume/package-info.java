/** The commands for volumes, their snapshots and CSI plug-ins. */
@NullMarked
package dev.steppe.cli.volume;

import org.jspecify.annotations.NullMarked;
