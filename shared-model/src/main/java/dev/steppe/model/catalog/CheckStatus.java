package dev.steppe.model.catalog;

import dev.steppe.model.Withers;
import java.util.Collection;

/** The state of one check, as the catalogue holds it. {@code output} is from when the status last changed. */
@Withers
public record CheckStatus(String id, String name, String type, ServiceHealth status, String notes, String output)
        implements CheckStatusBuilder.With {
    public static final int MAX_TEXT_LENGTH = 1_024;

    public CheckStatus {
        notes = shortened(notes);
        output = shortened(output);
    }

    /** Passing if there are none. */
    public static ServiceHealth worstOf(Collection<CheckStatus> checks) {
        return checks.stream().map(CheckStatus::status).reduce(ServiceHealth.PASSING, ServiceHealth::orWorse);
    }

    private static String shortened(String text) {
        return text.length() <= MAX_TEXT_LENGTH
                ? text
                : text.substring(0, text.offsetByCodePoints(MAX_TEXT_LENGTH + 1, -1));
    }
}
