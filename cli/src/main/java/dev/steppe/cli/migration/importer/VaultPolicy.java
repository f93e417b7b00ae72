package dev.steppe.cli.migration.importer;

import dev.steppe.jobspec.AgentConfigFile;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rules of some of Vault's policies together, to tell what a task that had them could read. */
record VaultPolicy(Map<String, Set<String>> capabilitiesByPattern) {
    private static final Map<String, Set<String>> LEVELS = Map.of(
            "deny", Set.of("deny"),
            "read", Set.of("read", "list"),
            "write", Set.of("read", "list"),
            "sudo", Set.of("read", "list"));

    /** Of the patterns that match, Vault takes the last in this order. */
    private static final Comparator<String> PRIORITY = Comparator.comparingInt(VaultPolicy::firstWildcard)
            .thenComparing(pattern -> !pattern.endsWith("*"))
            .thenComparingLong(
                    pattern -> -pattern.chars().filter(it -> it == '+').count())
            .thenComparingInt(String::length)
            .thenComparing(Comparator.naturalOrder());

    /** @throws dev.steppe.jobspec.JobFileException if a text is not HCL */
    static VaultPolicy parse(List<String> texts) {
        Map<String, Set<String>> rules = new HashMap<>();
        for (String text : texts) {
            for (AgentConfigFile.Entry entry : AgentConfigFile.parse("policy", text)) {
                List<String> path = entry.path();
                if (path.size() == 3 && path.getFirst().equals("path")) {
                    Set<String> granted =
                            rules.computeIfAbsent(path.get(1).replaceFirst("^/", ""), _ -> new HashSet<>());
                    switch (path.getLast()) {
                        case "capabilities" -> granted.addAll(entry.values());
                        case "policy" ->
                            entry.values().forEach(level -> granted.addAll(LEVELS.getOrDefault(level, Set.of())));
                        default -> {}
                    }
                }
            }
        }
        return new VaultPolicy(rules);
    }

    boolean allows(String capability, String path) {
        return capabilitiesByPattern.entrySet().stream()
                .filter(rule -> matches(rule.getKey(), path))
                .max(Map.Entry.comparingByKey(PRIORITY))
                .filter(rule ->
                        rule.getValue().contains(capability) && !rule.getValue().contains("deny"))
                .isPresent();
    }

    /** A star at the end stands for any text, and a plus for one step. */
    private static boolean matches(String pattern, String path) {
        boolean open = pattern.endsWith("*");
        String steps = Stream.of(
                        pattern.substring(0, pattern.length() - (open ? 1 : 0)).split("/", -1))
                .map(step -> step.equals("+") ? "[^/]*" : Pattern.quote(step))
                .collect(Collectors.joining("/"));
        return path.matches(steps + (open ? ".*" : ""));
    }

    private static int firstWildcard(String pattern) {
        return IntStream.of(pattern.indexOf('+'), pattern.indexOf('*'))
                .filter(at -> at >= 0)
                .min()
                .orElse(Integer.MAX_VALUE);
    }
}
