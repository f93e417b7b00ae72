package dev.steppe.kit.settings;

/**
 * One value in a configuration file.
 *
 * @param key such as {@code steppe.meta.rack} or {@code steppe.schedulers[0]}, in the file's own spelling
 * @param text the value as it was typed
 * @param parsed the value as the file's format understands it, such as 1000 for YAML's {@code 1_000}
 * @param place the file and the line
 * @param source what the file calls it, which differs from the key in a Nomad agent's file
 */
record FileSetting(String key, String text, Object parsed, String place, String source) {
    FileSetting(String key, String text, Object parsed, String place) {
        this(key, text, parsed, place, key);
    }
}
