/** The job commands. */
@NullMarked
package dev.steppe.cli.job;

import org.jspecify.annotations.NullMarked;
