/** The private keys that the cluster signs with, whatever their purpose. */
@NullMarked
package dev.steppe.scheduler.security.keyring;

import org.jspecify.annotations.NullMarked;
