/** Source text, positions in it, errors that point at it, and the limits on it. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.source;

import org.jspecify.annotations.NullMarked;
