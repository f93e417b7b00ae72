/** The rollout of a job version. */
@NullMarked
package dev.steppe.model.deployment;

import org.jspecify.annotations.NullMarked;
