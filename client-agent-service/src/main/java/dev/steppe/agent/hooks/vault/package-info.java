/** Logs tasks in to Vault or OpenBao, and keeps their tokens and secrets alive. */
@NullMarked
package dev.steppe.agent.hooks.vault;

import org.jspecify.annotations.NullMarked;
