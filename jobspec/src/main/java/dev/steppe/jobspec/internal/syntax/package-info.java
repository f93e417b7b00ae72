/** HCL text to a syntax tree. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.syntax;

import org.jspecify.annotations.NullMarked;
