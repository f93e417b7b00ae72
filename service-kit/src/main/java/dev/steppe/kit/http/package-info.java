/** The HTTP conventions that every service follows. */
@NullMarked
package dev.steppe.kit.http;

import org.jspecify.annotations.NullMarked;
