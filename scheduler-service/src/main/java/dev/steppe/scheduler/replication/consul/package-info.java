/** Consul's routes about the cluster itself. */
@NullMarked
package dev.steppe.scheduler.replication.consul;

import org.jspecify.annotations.NullMarked;
