/** Follows deployments to their end, and takes operators' orders about them. */
@NullMarked
package dev.steppe.scheduler.deployment;

import org.jspecify.annotations.NullMarked;
