package dev.steppe.scheduler.store.schema.allocation;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import org.jspecify.annotations.Nullable;

/**
 * What the next evaluation is asked to do with an allocation.
 *
 * @param surge set while the allocation is to leave its node, but not before its replacement is healthy
 */
@Withers
public record DesiredTransition(
        boolean migrate,
        boolean reschedule,
        boolean forceReschedule,
        boolean noShutdownDelay,

        @SinceFeatureVersion(2) @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        SurgeStage surge)
        implements DesiredTransitionBuilder.With {
    public static final DesiredTransition NONE = new DesiredTransition(false, false, false, false, null);

    /** What a surging allocation waits for. Only users tell the stages apart: the scheduler treats them alike. */
    public enum SurgeStage {
        STARTING("stays until its replacement is healthy"),
        NO_ROOM("stays, since there is no room for its replacement"),
        FAILING("stays, since its replacement did not become healthy");

        private final String description;

        SurgeStage(String description) {
            this.description = description;
        }

        public String description() {
            return description;
        }
    }
}
