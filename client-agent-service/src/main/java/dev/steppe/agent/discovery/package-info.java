/** Finding services: the agent's copy of the catalogue, DNS, external services and checks. */
@NullMarked
package dev.steppe.agent.discovery;

import org.jspecify.annotations.NullMarked;
