package dev.steppe.model.allocation;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** What a task's templates wait for. A "Template" event carries it in its details. */
public enum TemplateWait {
    /** A variable, or an item of one, does not exist. */
    VARIABLE,
    /** The job may not read a variable. */
    PERMISSION,
    /** No scheduler answers. */
    SCHEDULER,
    /** Vault gives no token, or not one of the secrets. */
    VAULT;

    private static final String KEY = "waiting_for";

    /** Empty for any other event, and for one from an agent that is too old to say. */
    public static Optional<TemplateWait> of(TaskEvent event) {
        return Arrays.stream(values())
                .filter(it -> it.wireName().equals(event.details().get(KEY)))
                .findFirst();
    }

    public Map<String, String> details() {
        return Map.of(KEY, wireName());
    }

    private String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
