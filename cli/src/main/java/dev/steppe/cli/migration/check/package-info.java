/** {@code steppe check}: says whether jobs would run, with no cluster to ask. */
@NullMarked
package dev.steppe.cli.migration.check;

import org.jspecify.annotations.NullMarked;
