/** The routes that preview, start, show and cancel a rebalance. Planning one is bounded as a what-if question is. */
@NullMarked
package dev.steppe.scheduler.insight.rebalance;

import org.jspecify.annotations.NullMarked;
