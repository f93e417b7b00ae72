package dev.steppe.model.protocol;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A path as a template gives it to Vault, and the variable that stands in for it on a node that has no Vault. There the
 * first step names a key-value store, and {@code kv/data/shop/db} and {@code kv/shop/db} both mean {@code vault/kv/shop/db}.
 */
public record VaultPath(List<String> steps, String query) {
    public static final String VARIABLE_PREFIX = "vault/";

    public static VaultPath parse(String text) {
        String[] parts = text.strip().split("\\?", 2);
        return new VaultPath(
                Stream.of(parts[0].split("/", -1))
                        .filter(step -> !step.isEmpty())
                        .toList(),
                parts.length == 2 ? parts[1] : "");
    }

    public String path() {
        return String.join("/", steps);
    }

    /** Whether the path is spelled for version 2 of the key-value store alone. */
    public boolean namesData() {
        return steps.size() > 2 && steps.get(1).equals("data");
    }

    /** The variable that {@code secret} reads. */
    public String variable() {
        return variableWithout(namesData());
    }

    /** What the variables that {@code secrets} lists start with. */
    public String variablePrefix() {
        return variableWithout(steps.size() > 1 && steps.get(1).equals("metadata")) + "/";
    }

    /** Why no variable can answer this call of a template function, which has that many arguments, if none can. */
    public Optional<String> whyVaultIsNeeded(String function, int arguments) {
        if (function.equals("pkiCert")) {
            return Optional.of("issues a certificate");
        } else if (arguments > 1) {
            return Optional.of("writes");
        } else if (!query.isEmpty()) {
            return Optional.of("asks for a version or has another query, and a variable keeps only its newest value");
        } else if (function.equals("secret") && steps.size() > 2 && steps.get(1).equals("metadata")) {
            return Optional.of("reads a secret's history");
        }
        return Optional.empty();
    }

    private String variableWithout(boolean secondStep) {
        List<String> kept = new ArrayList<>(steps);
        if (secondStep) {
            kept.remove(1);
        }
        return VARIABLE_PREFIX + String.join("/", kept);
    }

    @Override
    public String toString() {
        return path() + (query.isEmpty() ? "" : "?" + query);
    }
}
