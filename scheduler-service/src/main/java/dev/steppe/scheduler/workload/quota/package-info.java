/** The routes and commands of quotas. The placer and the plan applier enforce them. */
@NullMarked
package dev.steppe.scheduler.workload.quota;

import org.jspecify.annotations.NullMarked;
