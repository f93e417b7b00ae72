/** The life cycle of one task. */
@NullMarked
package dev.steppe.agent.task;

import org.jspecify.annotations.NullMarked;
