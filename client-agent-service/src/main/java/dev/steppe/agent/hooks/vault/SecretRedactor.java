package dev.steppe.agent.hooks.vault;

import dev.steppe.model.Problems;
import java.util.Comparator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Takes secret values out of a message that may quote them. */
public final class SecretRedactor {
    private static final int SHORTEST_HIDDEN = 4;

    private SecretRedactor() {}

    /** The longest go first: a password that holds the user's name would not be found once that is hidden. */
    public static String hide(String message, Stream<String> secrets) {
        String hidden = message;
        for (String value : secrets.filter(it -> it.length() >= SHORTEST_HIDDEN)
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList()) {
            hidden = hidden.replace(Problems.quote(value), "[hidden]").replace(value, "[hidden]");
        }
        return hidden;
    }

    public static Stream<String> textsIn(JsonNode node) {
        return node.isString() ? Stream.of(node.asString()) : node.valueStream().flatMap(SecretRedactor::textsIn);
    }
}
