/** The tables of the key-value store, its sessions and its locks. */
@NullMarked
package dev.steppe.scheduler.store.schema.kv;

import org.jspecify.annotations.NullMarked;
