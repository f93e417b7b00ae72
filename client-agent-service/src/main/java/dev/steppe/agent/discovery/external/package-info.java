/** Services that no job runs, registered with this agent, which runs their checks. */
@NullMarked
package dev.steppe.agent.discovery.external;

import org.jspecify.annotations.NullMarked;
