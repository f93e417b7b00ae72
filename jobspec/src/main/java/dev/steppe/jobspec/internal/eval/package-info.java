/** Evaluation of expressions, variables and locals. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.eval;

import org.jspecify.annotations.NullMarked;
