/** What every route shares: query parameters, blocking reads, paging and the internal routes' guard. */
@NullMarked
package dev.steppe.scheduler.api;

import org.jspecify.annotations.NullMarked;
