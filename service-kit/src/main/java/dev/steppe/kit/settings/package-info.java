/** Flags, environment variables and configuration files, bound to typed records. */
@NullMarked
package dev.steppe.kit.settings;

import org.jspecify.annotations.NullMarked;
