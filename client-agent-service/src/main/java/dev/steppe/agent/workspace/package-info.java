/** The directories of allocations and tasks, and safe ways into them. */
@NullMarked
package dev.steppe.agent.workspace;

import org.jspecify.annotations.NullMarked;
