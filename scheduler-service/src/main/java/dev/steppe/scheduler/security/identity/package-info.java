/** Workload identity: signs the tokens of tasks, and publishes and rotates the keys that verify them. */
@NullMarked
package dev.steppe.scheduler.security.identity;

import org.jspecify.annotations.NullMarked;
