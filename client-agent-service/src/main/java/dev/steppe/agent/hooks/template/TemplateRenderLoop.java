package dev.steppe.agent.hooks.template;

import dev.steppe.agent.hooks.vault.TaskSecrets;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.TemplateWait;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.Lookup.Query;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/** Keeps a task's files up to date with one blocking query. While the scheduler is away, the files stay as they are. */
final class TemplateRenderLoop {
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(10);
    /** Keeps a busy service from making every reader ask again for each change. */
    private static final Duration MIN_QUERY_INTERVAL = Duration.ofMillis(100);

    private static final Duration WRITE_RETRY_DELAY = Duration.ofSeconds(2);

    private static final Duration FILE_POLL_INTERVAL = Duration.ofSeconds(1);
    private static final int MAX_PASSES = 50;

    private final TaskHookContext task;
    private final TemplateRenderer renderer;
    private final List<RenderedTemplateFile> files;
    private final TemplateVariableAndServiceFetcher dataSource;
    private final Listener listener;
    private final Set<RenderedTemplateFile> failedWrites = new HashSet<>();
    private final LastKnownTemplateData known;
    private String lastEventMessage = "";
    private TemplateWait lastWait = TemplateWait.VARIABLE;

    interface Listener {
        void onFileWritten(RenderedTemplateFile file, String text);

        /** Called after each round in which every file exists. */
        void onAllFilesRendered();
    }

    TemplateRenderLoop(
            TaskHookContext task,
            TemplateRenderer renderer,
            List<RenderedTemplateFile> files,
            TemplateVariableAndServiceFetcher dataSource,
            LastKnownTemplateData known,
            Listener listener) {
        this.known = known;
        this.task = task;
        this.renderer = renderer;
        this.files = files;
        this.dataSource = dataSource;
        this.listener = listener;
    }

    /** Returns when no template reads anything that can change. */
    void run() throws InterruptedException {
        for (Set<Query> queries = renderAll(); ; queries = renderAll()) {
            Duration wait = writeWhatIsDue();
            if (files.stream().allMatch(RenderedTemplateFile::exists)) {
                listener.onAllFilesRendered();
            }
            if (files.stream().anyMatch(RenderedTemplateFile::needsPolling)) {
                awaitFileOrAnswer(queries, wait);
            } else if (!queries.isEmpty()
                    || files.stream().anyMatch(file -> file.writeDueAt().isPresent())) {
                awaitAnswer(queries, wait);
            } else {
                return;
            }
        }
    }

    private void awaitAnswer(Set<Query> queries, Duration wait) throws InterruptedException {
        Thread.sleep(queries.isEmpty() ? wait : MIN_QUERY_INTERVAL);
        if (!queries.isEmpty()) {
            fetch(queries, known.index(), wait);
        }
    }

    /** Looks at the files and secrets while the query waits on a thread of its own, which has ended by the time this returns. */
    private void awaitFileOrAnswer(Set<Query> queries, Duration wait) throws InterruptedException {
        try (ExecutorService thread = Executors.newVirtualThreadPerTaskExecutor()) {
            Future<?> answer = thread.submit(() -> {
                awaitAnswer(queries, wait);
                return true;
            });
            try {
                while (!isDoneSoon(answer) && files.stream().noneMatch(file -> file.polledInputChanged(renderer))) {
                    // Each round has waited already.
                }
            } finally {
                answer.cancel(true);
            }
        }
    }

    private static boolean isDoneSoon(Future<?> answer) throws InterruptedException {
        try {
            answer.get(FILE_POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException _) {
            return false;
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause());
        }
    }

    /** Renders until no pass finds a new query, and returns those that the templates need. */
    private Set<Query> renderAll() throws InterruptedException {
        for (int pass = 0; pass < MAX_PASSES; pass++) {
            Set<Query> queries = new LinkedHashSet<>();
            Set<String> missing = new LinkedHashSet<>();
            Set<TaskSecrets.Request> secrets = new HashSet<>();
            TemplateWait wait = TemplateWait.VARIABLE;
            for (RenderedTemplateFile file : files) {
                String earlierFailure = file.failure();
                TemplateRenderDependencies inputs;
                try {
                    inputs = file.refresh(renderer, known.byQuery(), Instant.now());
                } catch (TemplateException e) {
                    throw failure(file, e);
                }
                if (!file.failure().isEmpty() && !file.failure().equals(earlierFailure)) {
                    task.emitEvent(
                            "Template",
                            "%s stays as it is, since its template now fails: %s"
                                    .formatted(file.template().destPath(), file.failure()));
                }
                queries.addAll(inputs.answers().keySet());
                missing.addAll(inputs.missing());
                secrets.addAll(inputs.secretRequests());
                wait = inputs.missesSecret() ? TemplateWait.VAULT : wait;
            }
            if (known.byQuery().keySet().containsAll(queries)) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                // A template that lacks something, or fails, may not have reached the secrets that its file still
                // holds.
                TaskSecrets vault = renderer.vault();
                if (vault != null
                        && missing.isEmpty()
                        && files.stream().allMatch(file -> file.failure().isEmpty())) {
                    vault.retainOnly(secrets);
                }
                emitWaitEvent(
                        wait,
                        missing.isEmpty()
                                ? ""
                                : "Missing: " + missing.stream().limit(5).collect(Collectors.joining(", ")));
                return queries;
            }
            fetch(queries, 0, Duration.ZERO);
        }
        throw new TemplateException("lookups depend on each other more than " + MAX_PASSES + " levels deep");
    }

    /** Returns how long it is until more may be due. */
    private Duration writeWhatIsDue() {
        Duration wait = MAX_WAIT;
        for (RenderedTemplateFile file : files) {
            Duration untilDue = file.writeDueAt()
                    .map(due -> Duration.between(Instant.now(), due))
                    .orElse(MAX_WAIT);
            if (untilDue.isPositive()) {
                wait = untilDue.compareTo(wait) < 0 ? untilDue : wait;
                continue;
            }
            try {
                listener.onFileWritten(file, file.write(renderer));
                failedWrites.remove(file);
            } catch (IOException e) {
                deferWrite(file, e);
                wait = Collections.min(List.of(wait, WRITE_RETRY_DELAY));
            } catch (TemplateException e) {
                throw failure(file, e);
            }
        }
        return wait;
    }

    /**
     * Retries the write later if the disk is full, or if the task can keep running with the file that it has. Otherwise
     * the task fails.
     */
    private void deferWrite(RenderedTemplateFile file, IOException cause) {
        boolean temporary = (cause instanceof TemplateRenderer.WriteFailedException && file.exists())
                || task.group().isDiskFull();
        if (!temporary) {
            throw failure(file, cause);
        }
        if (failedWrites.add(file)) {
            task.emitEvent(
                    "Template",
                    "Cannot write %s yet, and will try again: %s"
                            .formatted(file.template().destPath(), cause.getMessage()));
        }
    }

    private void fetch(Set<Query> queries, long waitIndex, Duration wait) throws InterruptedException {
        if (queries.size() > Lookup.MOST_QUERIES) {
            throw new TemplateException("a task can read at most " + Lookup.MOST_QUERIES + " variables and services");
        }
        Lookup lookup = new Lookup(task.group().assignment().id(), task.task().name(), List.copyOf(queries));
        for (long pause = 250; ; pause = Math.min(2 * pause, MAX_RETRY_DELAY.toMillis())) {
            try {
                if (known.accept(lookup, dataSource.query(lookup, waitIndex, wait))) {
                    return;
                }
            } catch (Refusal e) {
                reportRefusal(e);
                waitIndex = 0; // The cluster that comes back may count from another index.
            }
            Thread.sleep(ThreadLocalRandom.current().nextLong(pause / 2, pause));
        }
    }

    /**
     * An unreachable scheduler is reported only while the task is not running. A denied permission is always reported.
     */
    private void reportRefusal(Refusal refusal) {
        if (refusal.kind() == Refusal.Kind.FORBIDDEN) {
            emitWaitEvent(TemplateWait.PERMISSION, refusal.getMessage());
        } else if (refusal.kind() == Refusal.Kind.DEPENDENCY_FAILED) {
            emitWaitEvent(TemplateWait.VARIABLE, refusal.getMessage());
        } else if (task.running().isEmpty()
                && lastWait != TemplateWait.SCHEDULER
                && !Thread.currentThread().isInterrupted()) {
            emitWaitEvent(TemplateWait.SCHEDULER, "Waiting for the scheduler: " + refusal.getMessage());
        }
    }

    private void emitWaitEvent(TemplateWait wait, String message) {
        if (!message.isEmpty() && !message.equals(lastEventMessage)) {
            task.emitEvent("Template", message, wait.details());
        }
        lastEventMessage = message;
        lastWait = wait;
    }

    private static TemplateException failure(RenderedTemplateFile file, Exception cause) {
        return new TemplateException(file.template().destPath() + ": " + cause.getMessage());
    }
}
