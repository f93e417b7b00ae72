/** The commands for the servers of a Raft journal. */
@NullMarked
package dev.steppe.cli.raft;

import org.jspecify.annotations.NullMarked;
