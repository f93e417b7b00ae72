/** The agent, which makes one node run what the scheduler gave it. */
@NullMarked
package dev.steppe.agent;

import org.jspecify.annotations.NullMarked;
