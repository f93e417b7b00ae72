/** Metrics, and the ID that follows a request through the logs of every service. */
@NullMarked
package dev.steppe.kit.monitoring;

import org.jspecify.annotations.NullMarked;
