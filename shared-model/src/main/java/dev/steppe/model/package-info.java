/** What every part of the model shares: refusals, problems, limits and IDs. */
@NullMarked
package dev.steppe.model;

import org.jspecify.annotations.NullMarked;
