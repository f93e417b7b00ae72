/** Consul's key-value store, with its transactions, sessions and locks. */
@NullMarked
package dev.steppe.scheduler.discovery.kv;

import org.jspecify.annotations.NullMarked;
