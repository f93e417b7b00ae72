package dev.steppe.scheduler.api;

import dev.steppe.model.Refusal;
import java.util.function.Predicate;

/** The {@code filter} expressions of list routes. */
public final class Filters {
    private Filters() {}

    /** Tests a row as the API shows it. An empty expression passes every row. */
    public static Predicate<Object> matcher(String expression) {
        if (!expression.isEmpty()) {
            throw new Refusal(Refusal.Kind.UNSUPPORTED, "filter expressions are not supported");
        }
        return _ -> true;
    }
}
