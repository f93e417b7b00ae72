/** The agent's copy of the service catalogue, which a watch keeps current and which outlasts the agent. */
@NullMarked
package dev.steppe.agent.discovery.catalog;

import org.jspecify.annotations.NullMarked;
