package dev.steppe.model.job;

import dev.steppe.model.version.SinceFeatureVersion;
import java.util.List;

/**
 * The payload and metadata that a dispatch must or may supply.
 *
 * @param maxConcurrent how many dispatched jobs may run at a time, or 0 for any number
 */
public record ParameterizedJob(
        Payload payload,
        List<String> metaRequired,
        List<String> metaOptional,
        @SinceFeatureVersion(2) int maxConcurrent) {
    public ParameterizedJob(Payload payload, List<String> metaRequired, List<String> metaOptional) {
        this(payload, metaRequired, metaOptional, 0);
    }

    public enum Payload {
        OPTIONAL,
        REQUIRED,
        FORBIDDEN
    }
}
