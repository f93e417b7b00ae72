/** {@code steppe tls}: a cluster's own certificate authority. */
@NullMarked
package dev.steppe.cli.tls;

import org.jspecify.annotations.NullMarked;
