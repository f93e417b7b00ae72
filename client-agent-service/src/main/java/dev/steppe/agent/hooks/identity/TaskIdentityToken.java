package dev.steppe.agent.hooks.identity;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.hooks.restart.RollingRestartRequest;
import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.WorkloadTokenSource;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.model.job.SecretChangeMode;
import dev.steppe.model.job.Task;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.IdentityTokenRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The token of one identity of a task. It is saved with the task's state, so that the task can restart while no scheduler
 * answers, and has the same token under the next agent process.
 */
final class TaskIdentityToken {
    /** What a task's {@code consul} block stands for. No job can give an identity this name. */
    static final Task.Identity CONSUL = new Task.Identity(
            true,
            true,
            "consul.block",
            List.of(IdentityTokenRequest.API_AUDIENCE),
            null,
            null,
            "",
            "secrets/consul_token");

    private final TaskHookContext task;
    private final Task.Identity identity;
    private final String name;
    private final Duration ttl;
    private final RollingRestarts restarts;
    private final AtomicReference<@Nullable RollingRestartRequest> lastRestart = new AtomicReference<>();
    private volatile @Nullable Saved saved;

    /** The times are the node's own, so its clock need not agree with the leader's. Both are null without a ttl. */
    private record Saved(
            String jwt,
            String incarnation,
            @Nullable Instant renewAt,
            @Nullable Instant expiresAt) {}

    TaskIdentityToken(TaskHookContext task, Task.Identity identity, RollingRestarts restarts) {
        this.task = task;
        this.restarts = restarts;
        this.identity = identity;
        this.name = identity.name().isEmpty() ? IdentityTokenRequest.DEFAULT_NAME : identity.name();
        this.ttl = requireNonNullElse(identity.ttl(), Duration.ZERO);
        this.saved = task.hookState(stateKey())
                .map(json -> Json.MAPPER.readValue(json, Saved.class))
                .orElse(null);
    }

    String name() {
        return name;
    }

    boolean isValid() {
        Saved current = saved;
        return current != null && !hasPassed(current.expiresAt());
    }

    /** Halfway through its life, and after a restore, which may have lost its key. */
    boolean isDue(Optional<String> incarnation) {
        Saved current = saved;
        return current == null
                || hasPassed(current.renewAt())
                || !incarnation.orElse(current.incarnation()).equals(current.incarnation());
    }

    Optional<Instant> renewAt() {
        return Optional.ofNullable(saved).map(Saved::renewAt);
    }

    String sign(WorkloadTokenSource source) {
        Stream<String> own = isDefault() ? Stream.of(IdentityTokenRequest.API_AUDIENCE) : Stream.of();
        return source.sign(
                task,
                name,
                Stream.concat(own, identity.audience().stream()).distinct().toList(),
                ttl);
    }

    /** Takes a new token, and returns true, unless the old one has time left and was signed by the same key. */
    boolean offer(String jwt, String incarnation) {
        Saved old = saved;
        Instant now = Instant.now();
        Saved next;
        if (old != null && !hasPassed(old.renewAt()) && headerOf(old.jwt()).equals(headerOf(jwt))) {
            next = new Saved(old.jwt(), incarnation, old.renewAt(), old.expiresAt());
        } else if (ttl.isZero()) {
            next = new Saved(jwt, incarnation, null, null);
        } else {
            // At random, so that replicas which restart for a new token drift apart.
            Duration life =
                    ttl.dividedBy(100).multipliedBy(ThreadLocalRandom.current().nextInt(40, 60));
            next = new Saved(jwt, incarnation, now.plus(life), now.plus(ttl));
        }
        saved = next;
        task.saveHookState(stateKey(), Json.MAPPER.writeValueAsString(next));
        return old == null || !old.jwt().equals(next.jwt());
    }

    void addTo(Map<String, String> environment) {
        Saved current = saved;
        if (identity.equals(CONSUL) && current != null) {
            environment.put("CONSUL_TOKEN", current.jwt());
            environment.put("CONSUL_HTTP_TOKEN", current.jwt());
        } else if (identity.env() && current != null) {
            environment.put(isDefault() ? "NOMAD_TOKEN" : "NOMAD_TOKEN_" + name, current.jwt());
        }
    }

    void writeFile() throws IOException {
        Saved current = saved;
        if (!identity.file() || current == null) {
            return;
        }
        String usual = isDefault() ? "secrets/nomad_token" : "secrets/nomad_" + name + ".jwt";
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(task.directory())) {
            files.write(
                    files.locate(
                            identity.filepath().isEmpty()
                                    ? usual
                                    : task.hostEnvironment().interpolate(identity.filepath())),
                    ConfinedTaskFileAccess.Access.mode(0644),
                    out -> out.write(current.jwt().getBytes(StandardCharsets.US_ASCII)));
        }
    }

    void applyChangeMode() {
        String reason = "Identity[" + name + "]: new token acquired";
        switch (requireNonNullElse(identity.changeMode(), SecretChangeMode.NOOP)) {
            case RESTART -> {
                RollingRestartRequest request = new RollingRestartRequest(task, reason, Duration.ZERO, true);
                restarts.submit(request);
                // A halt may outlast many tokens, and one restart brings the newest.
                Optional.ofNullable(lastRestart.getAndSet(request)).ifPresent(RollingRestartRequest::cancel);
            }
            case SIGNAL -> task.signal(identity.changeSignal(), reason);
            case NOOP -> {}
        }
    }

    private boolean isDefault() {
        return name.equals(IdentityTokenRequest.DEFAULT_NAME);
    }

    private String stateKey() {
        return "identity." + name;
    }

    private static boolean hasPassed(@Nullable Instant time) {
        return time != null && !Instant.now().isBefore(time);
    }

    /** The header names the key. */
    private static String headerOf(String jwt) {
        return jwt.substring(0, jwt.indexOf('.') + 1);
    }
}
