/** Right-sizing: recommendations for tasks' CPU and memory, from their history. */
@NullMarked
package dev.steppe.scheduler.autoscaling.sizing;

import org.jspecify.annotations.NullMarked;
