/** Tables and explanations that several commands show. */
@NullMarked
package dev.steppe.cli.view;

import org.jspecify.annotations.NullMarked;
