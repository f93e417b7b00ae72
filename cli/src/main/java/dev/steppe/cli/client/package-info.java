/** Talks to a cluster's HTTP API. */
@NullMarked
package dev.steppe.cli.client;

import org.jspecify.annotations.NullMarked;
