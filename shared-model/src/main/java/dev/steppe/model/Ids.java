package dev.steppe.model;

import java.util.UUID;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;

/** IDs in the UUID shape that clients expect. They are not secrets: the generator may be a seeded one. */
public final class Ids {
    private static final Pattern UUID_SHAPE = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private Ids() {}

    public static String next(RandomGenerator random) {
        return new UUID(random.nextLong(), random.nextLong()).toString();
    }

    public static boolean isUuid(String text) {
        return UUID_SHAPE.matcher(text).matches();
    }

    /** The first eight characters, as people read and type them. */
    public static String shorten(String id) {
        return id.length() <= 8 ? id : id.substring(0, 8);
    }
}
