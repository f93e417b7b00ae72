package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.hooks.restart.RollingRestartRequest;
import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.job.Vault;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives a task its Vault token before it starts. One thread then keeps the token and the secrets alive through all of the
 * task's runs, and applies the {@code change_mode} when the token is replaced.
 */
final class VaultTaskHook implements TaskHook {
    private static final String REASON = "Vault: new Vault token acquired";
    private static final Duration SPLAY = Duration.ofSeconds(5);
    /** Time for templates to write what they have read with a new token, so that one restart brings both. */
    private static final Duration RENDER_TIME = Duration.ofSeconds(2);

    private static final Duration LONGEST_SLEEP = Duration.ofMinutes(1);

    private final TaskHookContext task;
    private final Vault block;
    private final VaultClient client;
    private final VaultTokenKeeper tokens;
    private final VaultSecretCache secrets;
    private final VaultSessionFile sessionFile;
    private final RollingRestarts restarts;
    private final Semaphore wake = new Semaphore(0);
    private volatile @Nullable Thread thread;
    private volatile boolean running;
    private volatile String tokenInUse = "";
    private volatile String tokenInFile = "";
    private volatile String restartRequestedFor = "";
    private Instant notifyAt = Lease.NEVER;

    VaultTaskHook(
            TaskHookContext task,
            Vault block,
            VaultClient client,
            VaultTokenKeeper tokens,
            VaultSecretCache secrets,
            VaultSessionFile sessionFile,
            RollingRestarts restarts) {
        this.task = task;
        this.block = block;
        this.client = client;
        this.tokens = tokens;
        this.secrets = secrets;
        this.sessionFile = sessionFile;
        this.restarts = restarts;
    }

    /** A task that has had a token starts again with it while Vault is away, as it would have gone on running. */
    @Override
    public void beforeStart() throws TaskStartException, InterruptedException {
        running = false;
        if (thread == null) {
            restore();
        }
        if (thread == null || !tokens.token().isUsable()) {
            tokens.refresh();
        }
        while (tokens.token().value().isEmpty()) {
            Thread.sleep(untilOrAtMost(tokens.due()));
            tokens.refresh();
        }
        try {
            writeTokenFile();
        } catch (IOException e) {
            throw TaskStartException.recoverable(
                    TaskStartException.SETUP, "cannot write secrets/vault_token: " + e.getMessage());
        }
        startThread();
    }

    @Override
    public void adopted() {
        running = true;
        restore();
        startThread();
    }

    /** The last call before a start is the one that the task's environment is made from. */
    @Override
    public Map<String, String> environment() {
        String token = tokens.token().value();
        if (!running) {
            tokenInUse = token;
        }
        return variables(token);
    }

    @Override
    public void afterStart() {
        running = true;
        restartRequestedFor = "";
        wake.release();
    }

    @Override
    public void close() {
        Thread started = thread;
        if (started != null) {
            started.interrupt();
        }
    }

    void revoke() {
        tokens.revoke();
    }

    TaskSecrets secrets() {
        return new TaskSecrets() {
            @Override
            public Reading read(Request request) {
                return secrets.find(request).orElseGet(() -> {
                    try {
                        return secrets.add(request);
                    } catch (InterruptedException _) {
                        Thread.currentThread().interrupt();
                        return new Reading(null, "the task is stopping", "");
                    } finally {
                        wake.release();
                    }
                });
            }

            @Override
            public void retainOnly(Set<Request> needed) {
                secrets.retainOnly(needed);
            }

            @Override
            public Map<String, String> environment() {
                return variables(tokens.token().value());
            }
        };
    }

    private Map<String, String> variables(String token) {
        if (!block.env() || token.isEmpty()) {
            return Map.of();
        }
        return client.namespace().isEmpty()
                ? Map.of("VAULT_TOKEN", token)
                : Map.of("VAULT_TOKEN", token, "VAULT_NAMESPACE", client.namespace());
    }

    private String vaultName() {
        return client.address() + " " + client.namespace();
    }

    private void restore() {
        sessionFile.read().filter(saved -> saved.vault().equals(vaultName())).ifPresent(saved -> {
            tokens.restore(saved.token());
            tokenInUse = saved.tokenInUse();
            saved.secrets().forEach(secrets::restore);
        });
    }

    private void startThread() {
        if (thread == null) {
            thread = Thread.ofVirtual().name("vault").start(this::keepAlive);
        }
        wake.release();
    }

    private void keepAlive() {
        try {
            while (true) {
                wake.drainPermits();
                if (!tokens.due().isAfter(Instant.now())) {
                    tokens.refresh();
                }
                secrets.refreshOne();
                handOverToken();
                sessionFile.write(
                        new VaultSessionFile.Session(vaultName(), tokens.token(), tokenInUse, secrets.issued()));
                Duration idle = untilOrAtMost(Collections.min(List.of(tokens.due(), secrets.due(), notifyAt)));
                boolean _ = wake.tryAcquire(idle.toMillis() + 1, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private void handOverToken() {
        String token = tokens.token().value();
        if (token.isEmpty()) {
            return;
        }
        try {
            if (!token.equals(tokenInFile)) {
                writeTokenFile();
            }
        } catch (IOException _) {
            notifyAt = Instant.now().plus(RENDER_TIME);
            return;
        }
        if (token.equals(tokenInUse) || token.equals(restartRequestedFor) || !running) {
            notifyAt = Lease.NEVER;
        } else if (notifyAt.equals(Lease.NEVER) || task.running().isEmpty()) {
            notifyAt = Instant.now().plus(RENDER_TIME);
        } else if (!notifyAt.isAfter(Instant.now())) {
            notifyAt = Lease.NEVER;
            applyChangeMode(token);
        }
    }

    private void applyChangeMode(String token) {
        switch (block.changeMode()) {
            case RESTART -> {
                restartRequestedFor = token;
                restarts.submit(new RollingRestartRequest(task, REASON, SPLAY, true));
            }
            case SIGNAL -> {
                tokenInUse = token;
                task.signal(block.changeSignal().toUpperCase(Locale.ROOT), REASON);
            }
            case NOOP -> tokenInUse = token;
        }
    }

    private synchronized void writeTokenFile() throws IOException {
        String token = tokens.token().value();
        if (!block.disableFile()) {
            try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(task.directory())) {
                files.write(
                        task.directory().secrets().resolve("vault_token"),
                        ConfinedTaskFileAccess.Access.mode(Integer.parseInt("644", 8)),
                        out -> out.write(token.getBytes(StandardCharsets.UTF_8)));
            }
        }
        tokenInFile = token;
    }

    /** Sleeps go by another clock than leases, one that stands still while the machine is suspended. */
    private static Duration untilOrAtMost(Instant time) {
        return Duration.ofMillis(
                Math.clamp(time.toEpochMilli() - Instant.now().toEpochMilli(), 0, LONGEST_SLEEP.toMillis()));
    }
}
