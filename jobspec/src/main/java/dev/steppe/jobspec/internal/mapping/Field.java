package dev.steppe.jobspec.internal.mapping;

/** One name that a block may hold, and the JSON key that it goes to. */
sealed interface Field {
    String key();

    record Attribute(String key, Form form, boolean required) implements Field {}

    /** Any names, with values of one form: {@code meta { a = 1 }} or {@code meta = { a = 1 }}. */
    record Dictionary(String key, Form form) implements Field {}

    /** Any names and any blocks, for a driver or a plugin to make sense of. */
    record FreeForm(String key) implements Field {}

    record Nested(String key, Stanza stanza, Count count) implements Field {}

    enum Count {
        ONE,
        LIST,
        BY_LABEL
    }
}
