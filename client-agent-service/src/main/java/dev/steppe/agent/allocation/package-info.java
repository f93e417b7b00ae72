/** The allocations of this node, from their arrival to the removal of their files. */
@NullMarked
package dev.steppe.agent.allocation;

import org.jspecify.annotations.NullMarked;
