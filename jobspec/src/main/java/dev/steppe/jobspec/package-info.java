/** Reads job files. This package is the module's whole API; those below it are internal. */
@NullMarked
package dev.steppe.jobspec;

import org.jspecify.annotations.NullMarked;
