/** Volumes that the cluster knows of: CSI volumes, host volumes made on demand, and shares. */
@NullMarked
package dev.steppe.model.volume;

import org.jspecify.annotations.NullMarked;
