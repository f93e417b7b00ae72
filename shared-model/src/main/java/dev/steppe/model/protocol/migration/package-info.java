/** What {@code steppe import} and the schedulers say to each other. */
@NullMarked
package dev.steppe.model.protocol.migration;

import org.jspecify.annotations.NullMarked;
