/** Sends each request to the region that it names. */
@NullMarked
package dev.steppe.gateway.region;

import org.jspecify.annotations.NullMarked;
