package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.Map;
import java.util.Set;

/** The drivers, and the keys that each takes in a task's {@code config}. */
final class DriverRules {
    private static final Map<String, Set<String>> KEYS = Map.of("raw_exec", Set.of("command", "args"));

    private DriverRules() {}

    static void check(Task task, Problems here) {
        Set<String> keys = KEYS.get(task.driver());
        if (keys == null) {
            here.at("Driver")
                    .error(
                            task.driver().isEmpty()
                                    ? "the task names no driver"
                                    : "driver " + Problems.quote(task.driver()) + " is not supported");
            return;
        }
        for (String key : task.config().keySet()) {
            here.at("Config")
                    .require(
                            keys.contains(key),
                            key,
                            "unknown key for " + task.driver() + Spelling.didYouMean(key, keys));
        }
    }
}
