/** The functions that expressions can call. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.function;

import org.jspecify.annotations.NullMarked;
