/** Which stored things a cluster may write, so that members of two releases can share one journal. Internal. */
@NullMarked
package dev.steppe.model.version;

import org.jspecify.annotations.NullMarked;
