/** Decodes HCL blocks into JSON, as a declared mapping says. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.mapping;

import org.jspecify.annotations.NullMarked;
