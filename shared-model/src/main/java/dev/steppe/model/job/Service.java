package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An entry in the catalogue while its allocation runs. {@code connect} is the JSON of a {@link Connect}, or empty. */
@Withers
public record Service(
        String name,
        @Default("consul") Provider provider,
        String portLabel,
        @Default("auto") String addressMode,
        String address,
        List<String> tags,
        List<String> canaryTags,
        boolean enableTagOverride,
        Map<String, String> meta,
        Map<String, String> canaryMeta,
        Map<String, String> taggedAddresses,
        List<ServiceCheck> checks,
        @Nullable CheckRestart checkRestart,
        @Default("require_healthy") OnUpdate onUpdate,
        String taskName,
        String namespace,
        Map<String, Object> connect,
        @SinceFeatureVersion(2) String cluster,
        @SinceFeatureVersion(2) Task.@Nullable Identity identity)
        implements ServiceBuilder.With {

    public Service(
            String name,
            Provider provider,
            String portLabel,
            String addressMode,
            String address,
            List<String> tags,
            List<String> canaryTags,
            boolean enableTagOverride,
            Map<String, String> meta,
            Map<String, String> canaryMeta,
            Map<String, String> taggedAddresses,
            List<ServiceCheck> checks,
            @Nullable CheckRestart checkRestart,
            OnUpdate onUpdate,
            String taskName,
            String namespace,
            Map<String, Object> connect) {
        this(
                name,
                provider,
                portLabel,
                addressMode,
                address,
                tags,
                canaryTags,
                enableTagOverride,
                meta,
                canaryMeta,
                taggedAddresses,
                checks,
                checkRestart,
                onUpdate,
                taskName,
                namespace,
                connect,
                "",
                null);
    }

    /** The address mode for the IPv6 address of the group's own network. */
    public static final String ALLOC_IPV6 = "alloc_ipv6";

    public enum Provider {
        CONSUL,
        NOMAD
    }

    /** Whether a check gates a deployment. */
    public enum OnUpdate {
        REQUIRE_HEALTHY,
        IGNORE_WARNINGS,
        IGNORE
    }
}
