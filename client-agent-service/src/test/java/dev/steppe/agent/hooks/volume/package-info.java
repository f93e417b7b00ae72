/** Tests of volumes. */
@NullMarked
package dev.steppe.agent.hooks.volume;

import org.jspecify.annotations.NullMarked;
