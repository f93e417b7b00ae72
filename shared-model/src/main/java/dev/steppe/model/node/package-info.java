/** The machines that run work. */
@NullMarked
package dev.steppe.model.node;

import org.jspecify.annotations.NullMarked;
