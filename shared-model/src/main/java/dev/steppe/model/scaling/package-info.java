/** Requests to change a group's count, and what they leave behind. */
@NullMarked
package dev.steppe.model.scaling;

import org.jspecify.annotations.NullMarked;
