/** Encrypts the secrets that the state holds: variables and private keys. */
@NullMarked
package dev.steppe.scheduler.store.encryption;

import org.jspecify.annotations.NullMarked;
