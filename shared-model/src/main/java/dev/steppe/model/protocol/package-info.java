/** The messages between services. Internal: they may change in any release. */
@NullMarked
package dev.steppe.model.protocol;

import org.jspecify.annotations.NullMarked;
