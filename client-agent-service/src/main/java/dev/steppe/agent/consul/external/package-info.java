/** Working beside a real Consul: registering services in it, and reading it for templates. */
@NullMarked
package dev.steppe.agent.consul.external;

import org.jspecify.annotations.NullMarked;
