package dev.steppe.model.job;

import dev.steppe.model.json.Default;

public record LogConfig(
        @Default("10") int maxFiles, @Default("10") int maxFileSizeMb, boolean disabled) {}
