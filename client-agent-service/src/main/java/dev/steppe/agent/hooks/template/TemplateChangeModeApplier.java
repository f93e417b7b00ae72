package dev.steppe.agent.hooks.template;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.hooks.restart.RollingRestartRequest;
import dev.steppe.agent.hooks.restart.RollingRestarts;
import dev.steppe.agent.spi.driver.TaskScriptResult;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.job.Template;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies a template's {@code change_mode} after its file has changed. A restart waits for the allocation's turn. Signals and
 * scripts within one splay share one action. A task that restarts meanwhile needs none, nor does one whose file changes back.
 */
final class TemplateChangeModeApplier {
    private static final String REASON = "Template re-rendered";
    private static final Duration RESTART_POLL_INTERVAL = Duration.ofMillis(100);

    private final TaskHookContext task;
    private final RollingRestarts restarts;
    /** The changed templates that the task has yet to hear of. */
    private final Map<Template, Change> pending = new LinkedHashMap<>();

    private final Map<Template, RollingRestartRequest> requested = new HashMap<>();
    private @Nullable Thread worker;
    private boolean filesInUse;
    private boolean running;

    /**
     * @param reverted says whether the file is again what the task last heard of
     * @param catalogueOnly whether nothing but services caused the change
     * @param done runs once the task has been notified
     */
    record Change(BooleanSupplier reverted, boolean catalogueOnly, Runnable done) {}

    TemplateChangeModeApplier(TaskHookContext task, RollingRestarts restarts) {
        this.task = task;
        this.restarts = restarts;
    }

    synchronized void changed(Template template, Change change) {
        Optional.ofNullable(requested.remove(template)).ifPresent(RollingRestartRequest::cancel);
        Change earlier = pending.remove(template);
        if (!filesInUse
                || template.changeMode() == Template.ChangeMode.NOOP
                || (restarts(template) && change.reverted().getAsBoolean())) {
            change.done().run();
            return;
        }
        boolean catalogueOnly = change.catalogueOnly() && (earlier == null || earlier.catalogueOnly());
        pending.put(template, new Change(change.reverted(), catalogueOnly, change.done()));
        schedule();
    }

    /** The task is about to start with the files as they are now. */
    synchronized void starting() {
        pending.values().forEach(change -> change.done().run());
        pending.clear();
        filesInUse = true;
    }

    synchronized void started() {
        running = true;
        schedule();
    }

    synchronized void stopping() {
        running = false;
        filesInUse = false;
        requested.clear();
        if (worker != null) {
            worker.interrupt();
        }
    }

    private void schedule() {
        if (!running) {
            return;
        }
        pending.forEach((template, change) -> {
            if (restarts(template) && !requested.containsKey(template)) {
                RollingRestartRequest request = new RollingRestartRequest(
                        task,
                        "Template with change_mode restart re-rendered",
                        template.splay(),
                        !change.catalogueOnly());
                requested.put(template, request);
                restarts.submit(request);
            }
        });
        OptionalLong splay = pending.keySet().stream()
                .filter(template -> !restarts(template))
                .mapToLong(template -> template.splay().toMillis())
                .max();
        if (worker == null && splay.isPresent()) {
            worker = Thread.startVirtualThread(
                    () -> applyAfterSplay(ThreadLocalRandom.current().nextLong(splay.getAsLong() + 1)));
        }
    }

    private static boolean restarts(Template template) {
        return template.changeMode() == Template.ChangeMode.RESTART;
    }

    private void applyAfterSplay(long millis) {
        try {
            Thread.sleep(millis);
            while (isRestartImminent()) {
                Thread.sleep(RESTART_POLL_INTERVAL);
            }
            Map<Template, Change> due = takeSignalsAndScripts();
            try {
                applyChangeModes(due.keySet());
            } finally {
                due.values().forEach(change -> change.done().run());
            }
        } catch (InterruptedException _) {
            // The task is stopping, and reads the files if it starts again.
        } finally {
            finished();
        }
    }

    private synchronized boolean isRestartImminent() {
        return requested.values().stream().anyMatch(RollingRestartRequest::isImminent);
    }

    private synchronized Map<Template, Change> takeSignalsAndScripts() {
        Map<Template, Change> taken = new LinkedHashMap<>(pending);
        taken.keySet().removeIf(TemplateChangeModeApplier::restarts);
        pending.keySet().removeAll(taken.keySet());
        return taken;
    }

    private synchronized void finished() {
        worker = null;
        schedule();
    }

    private void applyChangeModes(Set<Template> changed) throws InterruptedException {
        changed.stream()
                .filter(template -> template.changeMode() == Template.ChangeMode.SIGNAL)
                .map(template -> template.changeSignal().toUpperCase(Locale.ROOT))
                .distinct()
                .forEach(signal -> task.signal(signal, REASON));
        for (Template template : changed) {
            Optional<RunningTask> run = task.running();
            if (template.changeMode() == Template.ChangeMode.SCRIPT && run.isPresent()) {
                runScript(requireNonNull(template.changeScript()), run.get());
            }
        }
    }

    private void runScript(Template.ChangeScript script, RunningTask run) throws InterruptedException {
        List<String> command = Stream.concat(Stream.of(script.command()), script.args().stream())
                .map(task.environment()::interpolate)
                .toList();
        String outcome;
        try {
            int code = TaskScriptResult.of(
                            run, command, script.timeout().isZero() ? Duration.ofSeconds(5) : script.timeout())
                    .exitCode();
            if (code == 0) {
                task.emitEvent("Task hook message", "Template successfully ran script " + script.command());
                return;
            }
            outcome = "it exited with code " + code;
        } catch (IOException e) {
            outcome = e.getMessage();
        }
        task.emitEvent("Task hook failed", "Template failed to run script " + script.command() + ": " + outcome);
        if (script.failOnError()) {
            task.fail("Template script failed, task is being killed");
        }
    }
}
