/** The commands that look after the cluster itself. */
@NullMarked
package dev.steppe.cli.cluster;

import org.jspecify.annotations.NullMarked;
