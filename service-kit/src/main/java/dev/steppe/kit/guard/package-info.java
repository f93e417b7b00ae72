/** What stands between a caller and the public API of a scheduler or a gateway. */
@NullMarked
package dev.steppe.kit.guard;

import org.jspecify.annotations.NullMarked;
