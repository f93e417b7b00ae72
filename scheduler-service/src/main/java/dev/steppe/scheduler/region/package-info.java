/** Federation: jobs that span regions, and what regions copy from the authoritative one. */
@NullMarked
package dev.steppe.scheduler.region;

import org.jspecify.annotations.NullMarked;
