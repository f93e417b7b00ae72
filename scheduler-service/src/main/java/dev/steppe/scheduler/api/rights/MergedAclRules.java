package dev.steppe.scheduler.api.rights;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The rules of several policies, merged by label. For each name, only the rule with the closest label applies. */
final class MergedAclRules {
    /** Joins a namespace's label to a path's. Neither can contain a newline. */
    private static final String SEPARATOR = "\n";

    private final Map<AclResourceKind, SortedMap<String, AclCapabilitySet>> byKind =
            new EnumMap<>(AclResourceKind.class);

    /** The rules about keys, services and sessions that name a prefix. Those that name one exactly are in byKind. */
    private final Map<AclResourceKind, SortedMap<String, AclCapabilitySet>> byPrefix =
            new EnumMap<>(AclResourceKind.class);

    static String variable(String namespace, String path) {
        return namespace + SEPARATOR + path;
    }

    void add(AclResourceKind kind, String label, AclCapabilitySet grant) {
        byKind.computeIfAbsent(kind, _ -> new TreeMap<>()).merge(label, grant, AclCapabilitySet::plus);
    }

    void addNamed(AclResourceKind kind, String name, boolean prefix, AclCapabilitySet grant) {
        (prefix ? byPrefix : byKind)
                .computeIfAbsent(kind, _ -> new TreeMap<>())
                .merge(folded(kind, name), grant, AclCapabilitySet::plus);
    }

    /** Whether {@code capability} holds for every name that starts with {@code prefix}. */
    boolean everywhereUnder(AclCapability capability, String prefix) {
        AclResourceKind kind = capability.resourceKind();
        return longestPrefix(kind, prefix).capabilities().contains(capability)
                && rules(kind)
                        .filter(rule -> rule.getKey().startsWith(prefix))
                        .allMatch(rule -> rule.getValue().capabilities().contains(capability));
    }

    private AclCapabilitySet longestPrefix(AclResourceKind kind, String name) {
        AclCapabilitySet longest = AclCapabilitySet.NOTHING;
        // In sorted order, a prefix comes before the longer ones that it begins.
        for (Map.Entry<String, AclCapabilitySet> rule : prefixed(kind).entrySet()) {
            if (name.startsWith(rule.getKey())) {
                longest = rule.getValue();
            }
        }
        return longest;
    }

    /** The names of services and nodes match in any case. */
    private static String folded(AclResourceKind kind, String name) {
        return kind == AclResourceKind.KEY ? name : name.toLowerCase(Locale.ROOT);
    }

    private Map<String, AclCapabilitySet> prefixed(AclResourceKind kind) {
        return requireNonNullElse(byPrefix.get(kind), Map.of());
    }

    private Stream<Map.Entry<String, AclCapabilitySet>> rules(AclResourceKind kind) {
        return Stream.concat(labelled(kind).entrySet().stream(), prefixed(kind).entrySet().stream());
    }

    /** The rule with the exact label, else the glob that matches the most characters. In a tie, a denial wins. */
    AclCapabilitySet capabilitiesFor(AclResourceKind kind, String name) {
        Map<String, AclCapabilitySet> rules = labelled(kind);
        if (kind.goesByPrefix()) {
            String folded = folded(kind, name);
            return requireNonNullElseGet(rules.get(folded), () -> longestPrefix(kind, folded));
        }
        AclCapabilitySet closest = rules.get(name);
        if (closest != null) {
            return closest;
        }
        closest = AclCapabilitySet.NOTHING;
        long mostMatched = -1;
        for (Map.Entry<String, AclCapabilitySet> rule : rules.entrySet()) {
            if (matches(rule.getKey(), name)) {
                long matched = rule.getKey().chars().filter(it -> it != '*').count();
                if (matched > mostMatched
                        || (matched == mostMatched && rule.getValue().denied())) {
                    closest = rule.getValue();
                    mostMatched = matched;
                }
            }
        }
        return closest;
    }

    boolean anywhere(AclCapability capability) {
        return rules(capability.resourceKind())
                .anyMatch(rule -> rule.getValue().capabilities().contains(capability));
    }

    boolean anyVariableIn(String namespace) {
        return labelled(AclResourceKind.VARIABLES).entrySet().stream()
                .anyMatch(rule -> !rule.getValue().denied()
                        && matches(rule.getKey().substring(0, rule.getKey().indexOf(SEPARATOR)), namespace));
    }

    private Map<String, AclCapabilitySet> labelled(AclResourceKind kind) {
        return requireNonNullElse(byKind.get(kind), Map.of());
    }

    /**
     * Matches a glob. Each piece between stars is taken at its first occurrence, so no label can cause backtracking.
     */
    private static boolean matches(String label, String name) {
        String[] pieces = label.split("\\*", -1);
        if (pieces.length == 1 || !name.startsWith(pieces[0])) {
            return label.equals(name);
        }
        int at = pieces[0].length();
        for (int piece = 1; piece < pieces.length - 1; piece++) {
            int found = name.indexOf(pieces[piece], at);
            if (found < 0) {
                return false;
            }
            at = found + pieces[piece].length();
        }
        String last = pieces[pieces.length - 1];
        return name.length() - last.length() >= at && name.endsWith(last);
    }
}
