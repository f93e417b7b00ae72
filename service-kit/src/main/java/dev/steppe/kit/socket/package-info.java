/** WebSockets for plain blocking code. */
@NullMarked
package dev.steppe.kit.socket;

import org.jspecify.annotations.NullMarked;
