/** The first half of scheduling: what must stop, stay, change and start. */
@NullMarked
package dev.steppe.scheduler.scheduling.reconcile;

import org.jspecify.annotations.NullMarked;
