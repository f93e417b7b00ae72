/** The service catalogue, as the API, the scheduler and agents see it. */
@NullMarked
package dev.steppe.model.catalog;

import org.jspecify.annotations.NullMarked;
