package dev.steppe.scheduler.security.login;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ListFilterExpressions;
import dev.steppe.scheduler.store.schema.acl.AuthMethodConfig;
import java.util.AbstractMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What binding rules know of someone who signs in: {@code value.NAME} and {@code list.NAME}, by the method's mappings. */
final class MappedClaims {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{\\s*value\\.([\\w-]+)\\s*}");

    private final Map<String, String> values = new HashMap<>();
    private final Map<String, List<String>> lists = new HashMap<>();

    MappedClaims(AuthMethodConfig config, JsonNode claims) {
        config.claimMappings().forEach((claim, name) -> values.put(name, text(claim, find(claims, claim))));
        config.listClaimMappings().forEach((claim, name) -> {
            JsonNode found = find(claims, claim);
            Stream<JsonNode> items = found.isArray() ? found.valueStream() : Stream.of(found);
            lists.put(
                    name,
                    items.map(item -> text(claim, item))
                            .filter(item -> !item.isEmpty())
                            .toList());
        });
    }

    static boolean areAllIn(AuthMethodConfig config, JsonNode claims) {
        return Stream.concat(config.claimMappings().keySet().stream(), config.listClaimMappings().keySet().stream())
                .noneMatch(claim -> find(claims, claim).isMissingNode());
    }

    static boolean isNameTemplate(String template) {
        return template.length() <= 256
                && PLACEHOLDER.matcher(template).replaceAll("x").matches("[\\w-]+");
    }

    /** Refuses a selector that reads a name which is not mapped: a misspelt {@code not in} would match everyone. */
    boolean match(String selector) {
        return ListFilterExpressions.matcher(selector)
                .test(strict(Map.of("value", strict(values), "list", strict(lists))));
    }

    /** Empty if a claim that the template uses is empty. */
    Optional<String> fillIn(String template) {
        boolean complete = PLACEHOLDER
                .matcher(template)
                .results()
                .noneMatch(it -> values.getOrDefault(it.group(1), "").isEmpty());
        return complete
                ? Optional.of(PLACEHOLDER
                        .matcher(template)
                        .replaceAll(it -> Matcher.quoteReplacement(values.getOrDefault(it.group(1), ""))))
                : Optional.empty();
    }

    private static JsonNode find(JsonNode claims, String claim) {
        return claim.startsWith("/") ? claims.at(claim) : claims.path(claim);
    }

    private static String text(String claim, JsonNode value) {
        if (value.isContainer()) {
            throw Refusal.invalid("the claim " + Problems.quote(claim)
                    + " is not a plain value; map a list in ListClaimMappings, and a nested claim by a JSON pointer");
        }
        return value.isNull() ? "" : value.asString("");
    }

    private static <V> Map<String, V> strict(Map<String, V> known) {
        return new AbstractMap<>() {
            @Override
            public Set<Entry<String, V>> entrySet() {
                return known.entrySet();
            }

            @Override
            public V get(Object name) {
                return Optional.ofNullable(known.get(name))
                        .orElseThrow(() -> Refusal.invalid("its auth method maps no claim to " + Problems.quote(name)));
            }
        };
    }
}
