/** Gives tasks their identity tokens, and the API's socket. */
@NullMarked
package dev.steppe.agent.hooks.identity;

import org.jspecify.annotations.NullMarked;
