package dev.steppe.model.job;

import dev.steppe.model.json.Default;

public record VolumeMount(
        String volume,
        String destination,
        boolean readOnly,
        @Default("private") String propagationMode) {}
