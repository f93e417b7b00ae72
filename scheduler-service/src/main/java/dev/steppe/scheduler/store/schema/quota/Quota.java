package dev.steppe.scheduler.store.schema.quota;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.List;
import java.util.Optional;

/** What the namespaces that name this quota may reserve together, in each region. */
@Withers
@SinceFeatureVersion(2)
@JsonTypeName("QuotaSpec")
public record Quota(
        String name, String description, List<QuotaLimit> limits, String hash, long createIndex, long modifyIndex)
        implements QuotaBuilder.With {

    /** A quota does not limit a region that it does not name. */
    public Optional<QuotaLimit> limitIn(String region) {
        return limits.stream().filter(it -> it.region().equals(region)).findFirst();
    }
}
