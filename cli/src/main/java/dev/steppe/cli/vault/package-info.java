/** The commands that prepare a Vault for a cluster's tasks. */
@NullMarked
package dev.steppe.cli.vault;

import org.jspecify.annotations.NullMarked;
