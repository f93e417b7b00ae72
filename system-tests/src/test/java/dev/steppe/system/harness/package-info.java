/** Starts real processes through the launcher, and talks to them as a user would. */
@NullMarked
package dev.steppe.system.harness;

import org.jspecify.annotations.NullMarked;
