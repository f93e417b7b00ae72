/** The values and types of HCL, and conversions between them. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.value;

import org.jspecify.annotations.NullMarked;
