package dev.steppe.scheduler.store.schema.config;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A space of job names, and what its jobs may use. {@code quota} is a quota's name, or empty. */
@Withers
public record Namespace(
        String name,
        String description,
        String quota,
        Map<String, String> meta,
        @Nullable Capabilities capabilities,
        @Nullable Pools nodePoolConfiguration,
        long createIndex,
        long modifyIndex)
        implements NamespaceBuilder.With {

    /** If no driver is enabled by name, every driver that is not disabled is allowed. */
    public record Capabilities(List<String> enabledTaskDrivers, List<String> disabledTaskDrivers) {
        public boolean allows(String driver) {
            return (enabledTaskDrivers.isEmpty() || enabledTaskDrivers.contains(driver))
                    && !disabledTaskDrivers.contains(driver);
        }
    }

    /** Parsed only so that a request which sets it can be refused with a clear message. */
    public record Pools(@JsonProperty("Default") String defaultPool, List<String> allowed, List<String> denied) {}
}
