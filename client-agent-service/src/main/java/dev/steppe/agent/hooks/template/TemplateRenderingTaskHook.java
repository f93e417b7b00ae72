package dev.steppe.agent.hooks.template;

import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.hooks.secrets.SecretsDirResetCounter;
import dev.steppe.agent.hooks.vault.TaskSecrets;
import dev.steppe.agent.spi.hook.TaskHook;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.TaskStartException;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.Problems;
import dev.steppe.model.job.RestartPolicy;
import dev.steppe.model.job.Template;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Renders a task's templates before it starts, and keeps them up to date through all of its runs. */
final class TemplateRenderingTaskHook implements TaskHook, TemplateRenderLoop.Listener {
    private static final Logger log = LoggerFactory.getLogger(TemplateRenderingTaskHook.class);
    /** How long a task that has its files from an earlier agent process waits for fresh ones. */
    private static final Duration REFRESH_TIMEOUT = Duration.ofSeconds(5);

    /** Ends the key of a file's last write, which is ahead of what the task has heard of while a restart waits its turn. */
    private static final String ON_DISK = ".written";

    private final TaskHookContext task;
    private final List<Template> templates;
    private final TemplateVariableAndServiceFetcher dataSource;
    private final @Nullable TaskSecrets vault;
    private final TemplateChangeModeApplier notifier;
    private final LastKnownTemplateData known = new LastKnownTemplateData();
    private final Map<Template, Map<String, String>> variables = new ConcurrentHashMap<>();
    /** Completes with an empty value once every file exists, or with the reason why rendering failed. */
    private volatile CompletableFuture<Optional<String>> ready = new CompletableFuture<>();

    private volatile @Nullable Thread renderThread;

    TemplateRenderingTaskHook(
            TaskHookContext task,
            TemplateVariableAndServiceFetcher dataSource,
            RollingRestarts restarts,
            @Nullable TaskSecrets vault) {
        this.vault = vault;
        this.task = task;
        this.templates = task.task().templates();
        this.dataSource = dataSource;
        this.notifier = new TemplateChangeModeApplier(task, restarts);
    }

    @Override
    public void beforeStart() throws TaskStartException, InterruptedException {
        try {
            RestartPolicy policy = task.task().restartPolicy();
            if (policy != null && policy.renderTemplates()) {
                stopRenderLoop();
                startRenderLoop(true);
            } else if (renderThread == null) {
                startRenderLoop(false);
            }
            boolean hasFiles = templates.stream()
                    .allMatch(template -> task.hookState(keyOf(template)).isPresent());
            Optional<String> failure = hasFiles
                    ? ready.copy()
                            .completeOnTimeout(Optional.empty(), REFRESH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                            .get()
                    : ready.get();
            if (failure.isPresent()) {
                throw TaskStartException.fatal(TaskStartException.SETUP, failure.get());
            }
        } catch (IOException | ExecutionException e) {
            throw TaskStartException.fatal(TaskStartException.SETUP, "Template failed: " + e.getMessage());
        }
        notifier.starting();
    }

    @Override
    public void adopted() {
        notifier.starting();
        try {
            startRenderLoop(false);
        } catch (IOException e) {
            task.emitEvent("Template", "Templates stay as they are until the task restarts: " + e.getMessage());
        }
    }

    @Override
    public Map<String, String> environment() {
        Map<String, String> all = new HashMap<>();
        templates.forEach(template -> all.putAll(variables.getOrDefault(template, Map.of())));
        return all;
    }

    @Override
    public void afterStart() {
        notifier.started();
    }

    @Override
    public void beforeStop() {
        notifier.stopping();
    }

    @Override
    public void close() {
        notifier.stopping();
        Thread running = renderThread;
        if (running != null) {
            running.interrupt();
        }
    }

    @Override
    public void onFileWritten(RenderedTemplateFile file, String text) {
        Template template = file.template();
        if (template.envvars()) {
            variables.put(template, EnvFileParser.parse(text));
        }
        // Saved only after the task was notified, so that if the agent dies in between, the next agent notifies it.
        RenderedTemplateFile.RenderDigests digests = file.written();
        String key = keyOf(template);
        if (task.hookState(key).isPresent()) {
            task.saveHookState(key + ON_DISK, digests.serialize());
        }
        notifier.changed(
                template,
                new TemplateChangeModeApplier.Change(
                        () -> task.hookState(key).filter(digests::hasSameOutput).isPresent(),
                        file.changedByCatalogueOnly(),
                        () -> task.saveHookState(key, digests.serialize())));
    }

    @Override
    public void onAllFilesRendered() {
        ready.complete(Optional.empty());
    }

    private void stopRenderLoop() throws InterruptedException {
        Thread running = renderThread;
        if (running != null) {
            running.interrupt();
            running.join();
            ready = new CompletableFuture<>();
        }
    }

    /** With {@code rewritesAll}, every file is written even if its inputs are the same, since the task may have edited it. */
    private void startRenderLoop(boolean rewritesAll) throws IOException {
        // Templates do not see the variables that templates set, which would differ from one rendering to the next.
        variables.clear();
        String namespace = task.group().assignment().job().namespace();
        TemplateRenderer renderer = new TemplateRenderer(
                task.environment(),
                task.hostEnvironment(),
                task.directory(),
                namespace,
                TemplateDestinations.of(task),
                vault);
        List<RenderedTemplateFile> files = new ArrayList<>();
        for (Template template : templates) {
            String source = template.sourcePath().isEmpty()
                    ? template.embeddedTmpl()
                    : renderer.readInput(template.sourcePath());
            RenderedTemplateFile.RenderDigests saved = restore(template, renderer);
            files.add(new RenderedTemplateFile(
                    template, source, rewritesAll ? RenderedTemplateFile.RenderDigests.NONE : saved));
        }
        TemplateRenderLoop renderLoop = new TemplateRenderLoop(task, renderer, files, dataSource, known, this);
        renderThread = Thread.ofVirtual().name("templates").start(() -> run(renderLoop));
    }

    private RenderedTemplateFile.RenderDigests restore(Template template, TemplateRenderer renderer) {
        Optional<String> saved = task.hookState(keyOf(template));
        if (saved.isPresent() && template.envvars()) {
            try {
                variables.put(template, EnvFileParser.parse(renderer.read(template.destPath())));
            } catch (IOException | TemplateException _) {
                return RenderedTemplateFile.RenderDigests.NONE;
            }
        }
        if (task.hookState(keyOf(template) + ON_DISK)
                .filter(written -> !saved.equals(Optional.of(written)))
                .isPresent()) {
            return RenderedTemplateFile.RenderDigests.OUTDATED;
        }
        return saved.map(RenderedTemplateFile.RenderDigests::parse).orElse(RenderedTemplateFile.RenderDigests.NONE);
    }

    private void run(TemplateRenderLoop renderLoop) {
        try {
            renderLoop.run();
        } catch (InterruptedException _) {
            // Closed.
        } catch (RuntimeException e) {
            if (!Thread.currentThread().isInterrupted()) {
                fail(e);
            }
        }
    }

    private void fail(RuntimeException cause) {
        if (!(cause instanceof TemplateException)) {
            log.error(
                    "Cannot render the templates of task {}",
                    Problems.quote(task.task().name()),
                    cause);
        }
        String reason = "Template failed: " + cause.getMessage();
        if (!ready.complete(Optional.of(reason)) || task.running().isPresent()) {
            task.fail(reason);
        }
    }

    private String keyOf(Template template) {
        return "template." + templates.indexOf(template)
                + SecretsDirResetCounter.of(task, template.destPath())
                        .map("@"::concat)
                        .orElse("");
    }
}
