package dev.steppe.model;

import java.util.UUID;
import java.util.random.RandomGenerator;

/** IDs in the UUID shape that clients expect. They are not secrets: the generator may be a seeded one. */
public final class Ids {
    private Ids() {}

    public static String next(RandomGenerator random) {
        return new UUID(random.nextLong(), random.nextLong()).toString();
    }

    /** The first eight characters, as people read and type them. */
    public static String shorten(String id) {
        return id.length() <= 8 ? id : id.substring(0, 8);
    }
}
