/** The {@code steppe kv} commands. */
@NullMarked
package dev.steppe.cli.kv;

import org.jspecify.annotations.NullMarked;
