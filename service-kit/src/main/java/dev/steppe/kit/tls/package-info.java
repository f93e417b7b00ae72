/** TLS between services and at the gateway, from files that may change while a service runs. */
@NullMarked
package dev.steppe.kit.tls;

import org.jspecify.annotations.NullMarked;
