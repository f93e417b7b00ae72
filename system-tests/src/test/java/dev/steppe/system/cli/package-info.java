/** The steppe command and the examples, against a real cluster. */
@NullMarked
package dev.steppe.system.cli;

import org.jspecify.annotations.NullMarked;
