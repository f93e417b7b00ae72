/** The deployment commands. */
@NullMarked
package dev.steppe.cli.deployment;

import org.jspecify.annotations.NullMarked;
