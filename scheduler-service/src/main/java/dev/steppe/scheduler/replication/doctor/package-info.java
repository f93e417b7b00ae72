/** Checks a live cluster for {@code steppe doctor}. */
@NullMarked
package dev.steppe.scheduler.replication.doctor;

import org.jspecify.annotations.NullMarked;
