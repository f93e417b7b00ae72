/** What the gateway checks of a caller itself. Tokens are the schedulers' to judge. */
@NullMarked
package dev.steppe.gateway.access;

import org.jspecify.annotations.NullMarked;
