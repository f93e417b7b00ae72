package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.json.Default;

/** A rule that a node must meet. */
public record Constraint(
        @JsonProperty("LTarget") String left,
        @Default("=") String operand,
        @JsonProperty("RTarget") String right) {
    /** As a failed placement names it. */
    @Override
    public String toString() {
        return left + " " + operand + " " + right;
    }
}
