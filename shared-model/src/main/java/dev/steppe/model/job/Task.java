package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.version.SinceFeatureVersion;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process or container.
 *
 * @param identity the default identity
 * @param vault the JSON of a {@link Vault}, or empty; see {@link #vaultBlock}
 * @param csiPluginConfig the JSON of a {@link CsiPlugin}, or empty
 * @param identities the named identities
 */
@Withers
public record Task(
        String name,
        String driver,
        String user,
        Map<String, Object> config,
        Map<String, String> env,
        Map<String, String> meta,
        @Default("{}") Resources resources,
        @Default("{}") RestartPolicy restartPolicy,
        @Default("{}") LogConfig logConfig,
        @Nullable Lifecycle lifecycle,
        boolean leader,
        @Default("5s") Duration killTimeout,
        String killSignal,
        Duration shutdownDelay,
        List<Constraint> constraints,
        List<Affinity> affinities,
        List<Service> services,
        List<Artifact> artifacts,
        List<Template> templates,
        List<VolumeMount> volumeMounts,
        @Nullable DispatchPayload dispatchPayload,
        @Nullable Identity identity,
        List<ScalingPolicy> scalingPolicies,
        String kind,
        Map<String, Object> vault,
        Map<String, Object> csiPluginConfig,
        @SinceFeatureVersion(2) List<Identity> identities,
        @SinceFeatureVersion(2) TaskGroup.@Nullable Consul consul,
        @SinceFeatureVersion(2) List<Action> actions)
        implements TaskBuilder.With {

    public Task(
            String name,
            String driver,
            String user,
            Map<String, Object> config,
            Map<String, String> env,
            Map<String, String> meta,
            Resources resources,
            RestartPolicy restartPolicy,
            LogConfig logConfig,
            @Nullable Lifecycle lifecycle,
            boolean leader,
            Duration killTimeout,
            String killSignal,
            Duration shutdownDelay,
            List<Constraint> constraints,
            List<Affinity> affinities,
            List<Service> services,
            List<Artifact> artifacts,
            List<Template> templates,
            List<VolumeMount> volumeMounts,
            @Nullable DispatchPayload dispatchPayload,
            @Nullable Identity identity,
            List<ScalingPolicy> scalingPolicies,
            String kind,
            Map<String, Object> vault,
            Map<String, Object> csiPluginConfig) {
        this(
                name,
                driver,
                user,
                config,
                env,
                meta,
                resources,
                restartPolicy,
                logConfig,
                lifecycle,
                leader,
                killTimeout,
                killSignal,
                shutdownDelay,
                constraints,
                affinities,
                services,
                artifacts,
                templates,
                volumeMounts,
                dispatchPayload,
                identity,
                scalingPolicies,
                kind,
                vault,
                csiPluginConfig,
                List.of(),
                null,
                List.of());
    }

    /** Where, under {@code local/}, a dispatched job's payload is written. */
    public record DispatchPayload(String file) {}

    /**
     * A token that proves which task holds it.
     *
     * @param name empty, or "default", for the default identity
     * @param ttl null or zero for a token that lasts as long as its allocation
     * @param filepath where {@code file} writes it, if not in {@code secrets/}
     */
    public record Identity(
            boolean env,
            boolean file,
            @SinceFeatureVersion(2) String name,
            @SinceFeatureVersion(2) List<String> audience,
            @SinceFeatureVersion(2) @Nullable Duration ttl,
            @SinceFeatureVersion(2) @Nullable SecretChangeMode changeMode,
            @SinceFeatureVersion(2) String changeSignal,
            @SinceFeatureVersion(2) String filepath) {

        public Identity(boolean env, boolean file) {
            this(env, file, "", List.of(), null, null, "", "");
        }
    }

    /** A command that operators can run in the task by its name. */
    public record Action(String name, String command, List<String> args) {}

    /** The identities, default or named, whose tokens the task gets. */
    public List<Identity> exposedIdentities() {
        return identity == null && identities.isEmpty()
                ? List.of()
                : Stream.concat(Stream.ofNullable(identity), identities.stream())
                        .filter(it -> it.env() || it.file())
                        .toList();
    }

    public Optional<Vault> vaultBlock() {
        return vault.isEmpty()
                ? Optional.empty()
                : Optional.of(JsonInput.read(Json.MAPPER.valueToTree(vault), Vault.class, new Problems()));
    }
}
