/** Checks jobs against the schemas of plug-in drivers. */
@NullMarked
package dev.steppe.model.job.plugin;

import org.jspecify.annotations.NullMarked;
