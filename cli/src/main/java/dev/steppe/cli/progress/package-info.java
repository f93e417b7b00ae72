/** Follows a change until it has taken effect, and says why when it has not. */
@NullMarked
package dev.steppe.cli.progress;

import org.jspecify.annotations.NullMarked;
