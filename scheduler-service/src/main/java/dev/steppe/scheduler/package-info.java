/** The service that owns all cluster state. */
@NullMarked
package dev.steppe.scheduler;

import org.jspecify.annotations.NullMarked;
