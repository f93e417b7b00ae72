/** What all commands that talk to a cluster share. */
@NullMarked
package dev.steppe.cli.command;

import org.jspecify.annotations.NullMarked;
