/** The gateway's entry point and settings. */
@NullMarked
package dev.steppe.gateway;

import org.jspecify.annotations.NullMarked;
