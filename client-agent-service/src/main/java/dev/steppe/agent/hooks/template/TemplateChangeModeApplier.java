package dev.steppe.agent.hooks.template;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.spi.driver.TaskScriptResult;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.driver.RunningTask;
import dev.steppe.model.job.Template;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies a template's {@code change_mode} after its file has changed: a restart, a signal or a script. Changes within
 * one splay share one action, and a task that restarts meanwhile needs none.
 */
final class TemplateChangeModeApplier {
    private static final String REASON = "Template re-rendered";

    private final TaskHookContext task;
    /** The changed templates, each with a callback to run once the task has been notified. */
    private final Map<Template, Runnable> pending = new LinkedHashMap<>();

    private @Nullable Thread worker;
    private boolean filesInUse;
    private boolean running;

    TemplateChangeModeApplier(TaskHookContext task) {
        this.task = task;
    }

    synchronized void changed(Template template, Runnable done) {
        if (!filesInUse || template.changeMode() == Template.ChangeMode.NOOP) {
            done.run();
            return;
        }
        pending.put(template, done);
        schedule();
    }

    /** The task is about to start with the files as they are now. */
    synchronized void starting() {
        takePending().values().forEach(Runnable::run);
        filesInUse = true;
    }

    synchronized void started() {
        running = true;
        schedule();
    }

    synchronized void stopping() {
        running = false;
        filesInUse = false;
        if (worker != null) {
            worker.interrupt();
        }
    }

    private void schedule() {
        if (running && worker == null && !pending.isEmpty()) {
            long splay = pending.keySet().stream()
                    .mapToLong(template -> template.splay().toMillis())
                    .max()
                    .orElse(0);
            worker = Thread.startVirtualThread(
                    () -> applyAfterSplay(ThreadLocalRandom.current().nextLong(splay + 1)));
        }
    }

    private void applyAfterSplay(long millis) {
        try {
            Thread.sleep(millis);
            awaitDiskSpaceForRestart();
            Map<Template, Runnable> due = takePending();
            try {
                applyChangeModes(due.keySet());
            } finally {
                due.values().forEach(Runnable::run);
            }
        } catch (InterruptedException _) {
            // The task is stopping, and reads the files if it starts again.
        } finally {
            finished();
        }
    }

    /** A task that is stopped on a full disk cannot start again, so it is better off with its old values. */
    private void awaitDiskSpaceForRestart() throws InterruptedException {
        for (boolean eventEmitted = false; isRestartPending() && task.group().isDiskFull(); eventEmitted = true) {
            if (!eventEmitted) {
                task.emitEvent("Template", "The restart for a changed template waits until the node's disk has room");
            }
            Thread.sleep(Duration.ofSeconds(1));
        }
    }

    private synchronized boolean isRestartPending() {
        return pending.keySet().stream().anyMatch(template -> template.changeMode() == Template.ChangeMode.RESTART);
    }

    private synchronized Map<Template, Runnable> takePending() {
        Map<Template, Runnable> taken = new LinkedHashMap<>(pending);
        pending.clear();
        return taken;
    }

    private synchronized void finished() {
        worker = null;
        schedule();
    }

    private void applyChangeModes(Set<Template> changed) throws InterruptedException {
        if (changed.stream().anyMatch(template -> template.changeMode() == Template.ChangeMode.RESTART)) {
            task.restart("Template with change_mode restart re-rendered", false);
            return;
        }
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
