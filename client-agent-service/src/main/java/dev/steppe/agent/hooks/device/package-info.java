/** Finds the node's devices, such as GPUs, and shows each task those that it was given. */
@NullMarked
package dev.steppe.agent.hooks.device;

import org.jspecify.annotations.NullMarked;
