/** The commands for namespaces. */
@NullMarked
package dev.steppe.cli.namespace;

import org.jspecify.annotations.NullMarked;
