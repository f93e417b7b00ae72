/** Consul's routes that register services and checks with this agent. */
@NullMarked
package dev.steppe.agent.consul.catalog;

import org.jspecify.annotations.NullMarked;
