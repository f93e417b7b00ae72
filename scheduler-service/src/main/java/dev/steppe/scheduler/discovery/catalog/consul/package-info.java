/** Consul's catalogue, health and agent routes, as translations of the one catalogue. */
@NullMarked
package dev.steppe.scheduler.discovery.catalog.consul;

import org.jspecify.annotations.NullMarked;
