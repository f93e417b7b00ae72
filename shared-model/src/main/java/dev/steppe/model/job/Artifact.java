package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.util.Map;

/** Something to download before a task starts. */
public record Artifact(
        String getterSource,
        Map<String, String> getterOptions,
        Map<String, String> getterHeaders,
        @Default("any") Mode getterMode,
        String relativeDest) {

    public enum Mode {
        ANY,
        FILE,
        DIR
    }
}
