package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.node.VaultSettings;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.spi.hook.WorkloadTokenSource;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.driver.TaskStartException;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.Problems;
import dev.steppe.model.allocation.TemplateWait;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.Vault;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Gives a {@link VaultTaskHook} to each task with a {@code vault} block, if this node has that Vault. */
@Component
@Order(5)
public final class VaultHookFactory implements TaskHookFactory, GroupHookFactory, AutoCloseable {
    private static final List<String> AUDIENCE = List.of("vault.io");
    private static final Duration IDENTITY_TTL = Duration.ofMinutes(5);
    private static final Duration REVOCATION_WAIT = Duration.ofSeconds(2);

    private final VaultSettings settings;
    private final Map<String, URI> addresses;
    private final VaultHttpClients http;
    private final WorkloadTokenSource identities;
    private final AgentStore store;
    private final RollingRestarts restarts;
    private final Map<TaskHookContext, VaultTaskHook> hooks = new ConcurrentHashMap<>();

    VaultHookFactory(
            VaultSettings settings, WorkloadTokenSource identities, AgentStore store, RollingRestarts restarts) {
        this.settings = settings;
        this.addresses = settings.addresses();
        this.http = new VaultHttpClients(settings);
        this.identities = identities;
        this.store = store;
        this.restarts = restarts;
    }

    /** Empty if variables stand in for Vault. The task's hook of this factory must have been created. */
    public Optional<TaskSecrets> secretsOf(TaskHookContext task) {
        return Optional.ofNullable(hooks.get(task))
                .map(VaultTaskHook::secrets)
                .or(() -> addresses.containsKey(Vault.DEFAULT_CLUSTER) ? Optional.of(new NoToken()) : Optional.empty());
    }

    @Override
    public Optional<TaskHook> create(TaskHookContext task) {
        Vault block = task.task().vaultBlock().orElse(null);
        if (block == null) {
            return Optional.empty();
        }
        URI address = addresses.get(block.clusterOrDefault());
        if (address == null) {
            return block.clusterOrDefault().equals(Vault.DEFAULT_CLUSTER)
                    ? Optional.empty()
                    : Optional.of(new UnknownCluster(block.cluster()));
        }
        VaultClient client = new VaultClient(
                http,
                address,
                block.namespace().isEmpty() ? settings.namespace() : block.namespace(),
                !settings.tlsServerName().isEmpty());
        Consumer<String> events = message -> task.emitEvent("Vault", message, TemplateWait.VAULT.details());
        VaultTokenKeeper.Login login = new VaultTokenKeeper.Login(
                settings.authPath(),
                block.role().isEmpty() ? settings.role() : block.role(),
                () -> signIdentity(task, "vault_" + block.clusterOrDefault()),
                block.allowTokenExpiration());
        VaultTokenKeeper tokens = new VaultTokenKeeper(client, login, events);
        VaultSecretCache secrets = new VaultSecretCache(client, tokens, settings.pollInterval(), events);
        VaultTaskHook hook =
                new VaultTaskHook(task, block, client, tokens, secrets, new VaultSessionFile(task, store), restarts);
        hooks.put(task, hook);
        return Optional.of(hook);
    }

    /** Tokens are revoked with the allocation, since a prestart task may have passed its secrets on to the others. */
    @Override
    public Optional<GroupHook> create(GroupHookContext group) {
        if (addresses.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new GroupHook() {
            @Override
            public void afterStop() {
                List<VaultTaskHook> own = group.tasks().stream()
                        .map(hooks::get)
                        .filter(Objects::nonNull)
                        .toList();
                own.forEach(VaultTaskHook::close);
                CompletableFuture.allOf(own.stream()
                                .map(hook -> CompletableFuture.runAsync(hook::revoke, Thread::startVirtualThread))
                                .toArray(CompletableFuture<?>[]::new))
                        .completeOnTimeout(null, REVOCATION_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
            }

            @Override
            public void close() {
                group.tasks().forEach(hooks::remove);
            }
        });
    }

    @Override
    public void close() {
        http.close();
    }

    /** A job may declare this identity, to give it another audience or life. */
    private String signIdentity(TaskHookContext task, String name) {
        Optional<Task.Identity> declared = task.task().identities().stream()
                .filter(identity -> identity.name().equals(name))
                .findFirst();
        return identities.sign(
                task,
                name,
                declared.map(Task.Identity::audience)
                        .filter(it -> !it.isEmpty())
                        .orElse(AUDIENCE),
                declared.map(Task.Identity::ttl).filter(Duration::isPositive).orElse(IDENTITY_TTL));
    }

    /** The node had the cluster when the task was placed. */
    private record UnknownCluster(String name) implements TaskHook {
        @Override
        public void beforeStart() throws TaskStartException {
            throw TaskStartException.fatal(
                    TaskStartException.SETUP, "this node has no --vault-cluster named " + Problems.quote(name));
        }
    }

    private static final class NoToken implements TaskSecrets {
        @Override
        public Reading read(Request request) {
            throw new TemplateException("a task that reads Vault needs a token; give it a vault block");
        }

        @Override
        public void retainOnly(Set<Request> needed) {}

        @Override
        public Map<String, String> environment() {
            return Map.of();
        }
    }
}
