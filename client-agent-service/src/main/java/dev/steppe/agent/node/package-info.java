/** What this machine is, and its line to the schedulers. */
@NullMarked
package dev.steppe.agent.node;

import org.jspecify.annotations.NullMarked;
