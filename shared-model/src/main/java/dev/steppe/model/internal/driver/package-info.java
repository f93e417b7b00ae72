/** A container task's config, and what it needs a node to allow, for the agent and for checks without a cluster. */
@NullMarked
package dev.steppe.model.internal.driver;

import org.jspecify.annotations.NullMarked;
