package dev.steppe.model.job;

import dev.steppe.model.json.Default;

public record EphemeralDisk(@Default("300") int sizeMb, boolean sticky, boolean migrate) {}
