/** Loads the drivers in the agent's plug-in directory. */
@NullMarked
package dev.steppe.agent.node.plugin;

import org.jspecify.annotations.NullMarked;
