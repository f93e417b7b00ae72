/** The latest rebalance and its moves. */
@NullMarked
package dev.steppe.scheduler.store.schema.rebalance;

import org.jspecify.annotations.NullMarked;
