package dev.steppe.model.job;

import java.util.List;

/** What a dispatch must and may bring. */
public record ParameterizedJob(Payload payload, List<String> metaRequired, List<String> metaOptional) {
    public enum Payload {
        OPTIONAL,
        REQUIRED,
        FORBIDDEN
    }
}
