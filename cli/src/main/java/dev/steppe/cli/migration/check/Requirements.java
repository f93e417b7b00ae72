package dev.steppe.cli.migration.check;

import dev.steppe.model.Problems;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects what one job needs, each thing at the first place that asks for it. */
final class Requirements {
    private record Key(Finding.Kind kind, String name, String value) {}

    private final Map<Key, Finding> found = new LinkedHashMap<>();
    private final Finding.Lines lines;

    Requirements(Finding.Lines lines) {
        this.lines = lines;
    }

    void add(Problems here, Finding.Kind kind, String name, String value, String message) {
        found.computeIfAbsent(new Key(kind, name, value), _ -> {
            Problems.Problem place = here.describe(message);
            return new Finding(kind, name, value, lines.of(place.steps()), place.path(), message);
        });
    }

    void add(Problems here, Finding.Kind kind, String name, String message) {
        add(here, kind, name, "", message);
    }

    /** @param purpose completes "start agents with --flag value" */
    void agentSetting(Problems here, String flag, String value, String purpose) {
        add(
                here,
                Finding.Kind.AGENT_SETTING,
                flag,
                value,
                "start agents with " + (flag + " " + value).strip() + purpose);
    }

    List<Finding> all() {
        return List.copyOf(found.values());
    }
}
