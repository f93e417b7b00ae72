package dev.steppe.model.mesh;

import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says whether one service may connect to another. Either name may be {@link #ANY}. */
@SinceFeatureVersion(2)
@Withers
public record Intention(
        String source, String destination, Action action, String description, long createIndex, long modifyIndex)
        implements IntentionBuilder.With {
    public static final String ANY = "*";
    public static final Pattern SERVICE_NAME = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");

    public enum Action {
        ALLOW,
        DENY
    }

    public static String key(String source, String destination) {
        return destination + "/" + source;
    }

    /** The intention that decides a connection: an exact destination counts for most, then an exact source. */
    public static Optional<Intention> deciding(
            String source, String destination, Function<String, @Nullable Intention> byKey) {
        return Stream.of(key(source, destination), key(ANY, destination), key(source, ANY), key(ANY, ANY))
                .flatMap(key -> Stream.ofNullable(byKey.apply(key)))
                .findFirst();
    }

    public static boolean allows(
            String source, String destination, Function<String, @Nullable Intention> byKey, boolean byDefault) {
        return deciding(source, destination, byKey)
                .map(found -> found.action == Action.ALLOW)
                .orElse(byDefault);
    }
}
