/** Tests of the CSI client. */
@NullMarked
package dev.steppe.agent.hooks.volume.csi;

import org.jspecify.annotations.NullMarked;
