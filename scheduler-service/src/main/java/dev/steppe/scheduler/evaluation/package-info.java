/** The queue of evaluations, and the rules by which workers take and finish them. */
@NullMarked
package dev.steppe.scheduler.evaluation;

import org.jspecify.annotations.NullMarked;
