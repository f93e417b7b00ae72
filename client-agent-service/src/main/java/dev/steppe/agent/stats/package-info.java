/** What the node and its tasks are using. */
@NullMarked
package dev.steppe.agent.stats;

import org.jspecify.annotations.NullMarked;
