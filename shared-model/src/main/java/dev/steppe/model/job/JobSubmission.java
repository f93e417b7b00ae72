package dev.steppe.model.job;

import java.util.Map;

/** The text that a job version was made from. */
public record JobSubmission(String source, String format, Map<String, String> variableFlags, String variables) {}
