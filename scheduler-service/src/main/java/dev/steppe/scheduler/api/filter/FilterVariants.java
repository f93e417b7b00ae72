package dev.steppe.scheduler.api.filter;

import java.util.stream.Stream;

/** A row for which each comparison of a filter holds if it holds for any of the row's variants. */
public interface FilterVariants {
    Stream<?> variants();
}
