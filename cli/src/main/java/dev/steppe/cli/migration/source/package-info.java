/** Reaches the Nomad cluster that a team moves from, and the Consul and Vault beside it. */
@NullMarked
package dev.steppe.cli.migration.source;

import org.jspecify.annotations.NullMarked;
