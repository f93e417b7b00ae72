package dev.steppe.model.protocol.migration;

import java.util.List;

/** What became of one object of an import. {@code reason} says why it was kept or refused. */
public record ImportResult(Outcome outcome, String reason, List<String> warnings) {
    public enum Outcome {
        CREATED,
        UPDATED,
        UNCHANGED,
        /** What Steppe has differs, and stays. Only force would replace it. */
        KEPT,
        REFUSED;

        public boolean writes() {
            return this == CREATED || this == UPDATED;
        }
    }

    public static ImportResult of(Outcome outcome, String reason) {
        return new ImportResult(outcome, reason, List.of());
    }
}
