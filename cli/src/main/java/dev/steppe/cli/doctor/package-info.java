/** {@code steppe doctor}: checks of a live cluster, and of a machine before it joins. */
@NullMarked
package dev.steppe.cli.doctor;

import org.jspecify.annotations.NullMarked;
