package dev.steppe.agent.hooks.identity;

import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.agent.spi.hook.WorkloadTokenSource;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Task;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;

/** Gets a task's tokens before it starts, and renews them. Schedulers that do not answer never stop a task. */
final class IdentityHook implements TaskHook {
    private static final String EVENT = "Identity";
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(5);

    private final TaskHookContext task;
    private final WorkloadTokenSource source;
    private final Supplier<Optional<String>> incarnation;
    private final List<TaskIdentityToken> tokens;
    private final Thread renewer = Thread.ofVirtual().name("identity").unstarted(this::renewUntilClosed);

    /** A pull of an image can outlast a token, which the task then starts without knowing of. */
    private final Set<TaskIdentityToken> renewedSinceLaunch = ConcurrentHashMap.newKeySet();

    private volatile boolean failing;
    private boolean closed;

    IdentityHook(
            TaskHookContext task,
            List<Task.Identity> identities,
            WorkloadTokenSource source,
            RollingRestarts restarts,
            Supplier<Optional<String>> incarnation) {
        this.task = task;
        this.source = source;
        this.incarnation = incarnation;
        this.tokens = identities.stream()
                .map(identity -> new TaskIdentityToken(task, identity, restarts))
                .toList();
    }

    /** Asks even if it has a token, so that a restart replaces one whose key was removed. */
    @Override
    public void beforeStart() throws TaskStartException, InterruptedException {
        try {
            boolean answering = true;
            for (TaskIdentityToken token : tokens) {
                answering = answering && refresh(token);
                while (!token.isValid() && !refresh(token)) {
                    NodeSchedulerClient.sleepBeforeRetry();
                }
                token.writeFile();
            }
        } catch (IOException e) {
            throw TaskStartException.recoverable(TaskStartException.SETUP, cannotWrite(e));
        }
        startRenewer();
    }

    @Override
    public void adopted() {
        startRenewer();
    }

    @Override
    public Map<String, String> environment() {
        Map<String, String> variables = new HashMap<>();
        tokens.forEach(token -> token.addTo(variables));
        return variables;
    }

    @Override
    public TaskLaunchRequest amendLaunch(TaskLaunchRequest request) {
        renewedSinceLaunch.clear();
        return request;
    }

    @Override
    public void afterStart() {
        if (task.running().isPresent()) {
            tokens.stream().filter(renewedSinceLaunch::remove).forEach(TaskIdentityToken::applyChangeMode);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        renewer.interrupt();
    }

    private void startRenewer() {
        if (renewer.getState() == Thread.State.NEW) {
            renewer.start();
        }
    }

    private void renewUntilClosed() {
        try {
            while (true) {
                Instant now = Instant.now();
                Instant wake = tokens.stream()
                        .flatMap(token -> token.renewAt().stream())
                        .reduce(now.plus(CHECK_INTERVAL), BinaryOperator.minBy(Comparator.naturalOrder()));
                Thread.sleep(Duration.between(now, wake));
                for (TaskIdentityToken token : tokens) {
                    if (token.isDue(incarnation.get()) && !refresh(token)) {
                        NodeSchedulerClient.sleepBeforeRetry();
                    }
                }
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    /** Returns false if no scheduler signed. */
    private boolean refresh(TaskIdentityToken token) throws InterruptedException {
        String signedIn = incarnation.get().orElse("");
        String jwt;
        try {
            jwt = token.sign(source);
        } catch (Refusal refusal) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            report("Waiting for a new token of identity " + Problems.quote(token.name()) + ": " + refusal.getMessage());
            return false;
        }
        failing = false;
        if (install(token, jwt, signedIn)) {
            renewedSinceLaunch.add(token);
            afterStart();
        }
        return true;
    }

    /** Never after {@link #close}, when secrets/ may have been wiped. */
    private synchronized boolean install(TaskIdentityToken token, String jwt, String signedIn) {
        boolean changed = !closed && token.offer(jwt, signedIn);
        try {
            if (changed) {
                token.writeFile();
            }
        } catch (IOException e) {
            report(cannotWrite(e));
        }
        return changed;
    }

    /** One event for a spell of failures, or they would push out all others. */
    private void report(String problem) {
        if (!failing) {
            task.emitEvent(EVENT, problem);
        }
        failing = true;
    }

    private static String cannotWrite(IOException e) {
        return "cannot write an identity's token: " + e.getMessage();
    }
}
