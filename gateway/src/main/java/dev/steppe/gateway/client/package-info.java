/** Takes requests for logs, files and commands to the agent that can serve them. */
@NullMarked
package dev.steppe.gateway.client;

import org.jspecify.annotations.NullMarked;
