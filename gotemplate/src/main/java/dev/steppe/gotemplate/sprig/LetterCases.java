package dev.steppe.gotemplate.sprig;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Turns names such as {@code HTTPServer} into {@code http_server}, and back. */
final class LetterCases {
    /** Where a capital starts a word, and before a number that has small letters after it, as in {@code http2xx}. */
    private static final Pattern WORD_START = Pattern.compile(
            "(?<=[\\p{Ll}\\d])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})|(?<=\\p{L})(?<!\\d\\p{Ll}{1,8})(?=\\d++\\p{Ll})");

    private static final Pattern CONNECTOR = Pattern.compile("[\\s_-]");
    private static final Pattern WORD = Pattern.compile("([\\s_-]*+)([^\\s_-]*+)");

    private LetterCases() {}

    static String separated(String name, String separator) {
        return CONNECTOR
                .matcher(WORD_START.matcher(name).replaceAll("_"))
                .replaceAll(separator)
                .toLowerCase(Locale.ROOT);
    }

    /** Drops one connector between each two words, and keeps any others. */
    static String camel(String name) {
        return WORD.matcher(name).replaceAll(word -> {
            boolean between = word.start() > 0 && !word.group(2).isEmpty();
            return Matcher.quoteReplacement(
                    word.group(1).substring(between ? 1 : 0) + StringUtils.capitalize(word.group(2)));
        });
    }
}
