package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.json.Default;

/** A rule that draws work to the nodes that meet it or, with a negative weight, away from them. */
public record Affinity(
        @JsonProperty("LTarget") String left,
        @Default("=") String operand,
        @JsonProperty("RTarget") String right,
        @Default("50") int weight) {

    public Constraint rule() {
        return new Constraint(left, operand, right);
    }
}
