/** Watches CSI plug-ins, and speaks the CSI specification to them. */
@NullMarked
package dev.steppe.agent.hooks.volume.csi;

import org.jspecify.annotations.NullMarked;
