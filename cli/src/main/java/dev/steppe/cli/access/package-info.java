/** {@code steppe acl} and {@code steppe policy}: who may do what, and what may be run. */
@NullMarked
package dev.steppe.cli.access;

import org.jspecify.annotations.NullMarked;
