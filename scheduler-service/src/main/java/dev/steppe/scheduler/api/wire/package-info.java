/** Records seen under the names, and with the values, that the API shows. */
@NullMarked
package dev.steppe.scheduler.api.wire;

import org.jspecify.annotations.NullMarked;
