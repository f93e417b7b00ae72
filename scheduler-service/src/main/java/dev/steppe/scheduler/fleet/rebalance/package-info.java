/** Plans moves that restore spreads or empty nodes, and makes them at the pace that each job allows. */
@NullMarked
package dev.steppe.scheduler.fleet.rebalance;

import org.jspecify.annotations.NullMarked;
