/** The commands for the service catalogue. */
@NullMarked
package dev.steppe.cli.service;

import org.jspecify.annotations.NullMarked;
