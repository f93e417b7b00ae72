/** Quotas, what their namespaces use of them, and the arithmetic of both. */
@NullMarked
package dev.steppe.scheduler.store.schema.quota;

import org.jspecify.annotations.NullMarked;
