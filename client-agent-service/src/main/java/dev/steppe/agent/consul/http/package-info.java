/** Consul's HTTP API on the agent: its port, and the passing on of its requests to the schedulers. */
@NullMarked
package dev.steppe.agent.consul.http;

import org.jspecify.annotations.NullMarked;
