/** Gives tasks their identity tokens. */
@NullMarked
package dev.steppe.agent.hooks.identity;

import org.jspecify.annotations.NullMarked;
