/** The mapping from a job file's blocks to the API's JSON. Internal. */
@NullMarked
package dev.steppe.jobspec.internal.job;

import org.jspecify.annotations.NullMarked;
