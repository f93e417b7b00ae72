/** Tells the submitter of a job what will come of its use of Vault. */
@NullMarked
package dev.steppe.scheduler.workload.vault;

import org.jspecify.annotations.NullMarked;
