/** The commands for quotas, and for what namespaces use. */
@NullMarked
package dev.steppe.cli.quota;

import org.jspecify.annotations.NullMarked;
