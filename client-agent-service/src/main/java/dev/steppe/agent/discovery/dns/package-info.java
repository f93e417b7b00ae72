/** DNS for the catalogue's names, and the resolver of tasks. */
@NullMarked
package dev.steppe.agent.discovery.dns;

import org.jspecify.annotations.NullMarked;
