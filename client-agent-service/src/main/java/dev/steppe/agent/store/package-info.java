/** What the agent keeps on disk. */
@NullMarked
package dev.steppe.agent.store;

import org.jspecify.annotations.NullMarked;
