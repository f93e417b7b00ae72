package dev.steppe.scheduler.insight.explain;

import dev.steppe.model.Problems;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.allocation.TemplateWait;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.explain.report.JobProblem.ProblemKind;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Reads what is wrong with one task from the types and details of its events. Their messages are only passed on.
 *
 * @param minHealthyTime how long a task has to run before an earlier crash stops counting
 */
record TaskProblemFinder(String name, TaskState task, Duration minHealthyTime, Instant now) {
    private static final Duration MAX_PROBATION = Duration.ofMinutes(10);
    private static final String STARTED = "Started";
    private static final String TERMINATED = "Terminated";

    Optional<JobProblem> find() {
        Optional<JobProblem> found = switch (task.state()) {
            case PENDING -> waiting().or(this::lastFailure);
            case RUNNING -> hasRecovered() ? Optional.empty() : lastExit();
            case DEAD -> task.failed() ? lastFailure().or(this::killed) : Optional.empty();
        };
        return found.map(it -> it.withTask(name).withRestarts(task.restarts()));
    }

    /** The task is waiting for templates, tokens or volumes if its latest relevant event is about them. */
    private Optional<JobProblem> waiting() {
        Set<String> ignoredTypes = Set.of("Alloc Unhealthy", "Reconnected");
        return task.events().reversed().stream()
                .filter(it -> !ignoredTypes.contains(it.type()))
                .findFirst()
                .filter(it -> Set.of("Template", "Vault", "Identity", "Volume").contains(it.type()))
                .map(event -> TemplateWait.of(event)
                        .filter(it -> it == TemplateWait.VARIABLE || it == TemplateWait.PERMISSION)
                        .map(it -> it == TemplateWait.VARIABLE
                                ? problem(ProblemKind.MISSING_VARIABLE, "waits for a variable", event)
                                : problem(ProblemKind.DENIED_READ, "may not read a variable", event))
                        .orElseGet(() -> event.type().equals("Volume")
                                ? problem(ProblemKind.VOLUME_WAITING, "waits for a volume", event)
                                : problem(ProblemKind.TEMPLATE_WAITING, "waits for " + awaited(event), event)));
    }

    private static String awaited(TaskEvent event) {
        if (event.type().equals("Identity")) {
            return "its identity";
        }
        return TemplateWait.of(event).equals(Optional.of(TemplateWait.VAULT)) ? "Vault" : "its templates";
    }

    /** How the task's latest attempt ended. */
    private Optional<JobProblem> lastFailure() {
        for (TaskEvent event : task.events().reversed()) {
            JobProblem problem = switch (event.type()) {
                case "Failed Artifact Download" ->
                    problem(ProblemKind.DOWNLOAD_FAILED, "cannot get an artifact", event);
                case "Driver Failure" -> problem(ProblemKind.DRIVER_FAILED, "cannot be started by its driver", event);
                case "Setup Failure", "Failed Validation" ->
                    problem(ProblemKind.SETUP_FAILED, "cannot be set up", event);
                default -> null;
            };
            if (problem != null) {
                return Optional.of(problem);
            }
            if (event.type().equals(TERMINATED)) {
                return lastExit();
            }
        }
        return Optional.empty();
    }

    /** The exit of the task's last run, unless the exit was requested. */
    private Optional<JobProblem> lastExit() {
        List<TaskEvent> events = task.events();
        int end = lastBefore(TERMINATED, events.size());
        int start = lastBefore(STARTED, end);
        int signal = lastBefore("Restart Signaled", end);
        if (signal > start) {
            // Only check_restart signals a restart that counts as a failure, and so is followed by a delay or by giving
            // up.
            return events.subList(end, events.size()).stream().anyMatch(TaskProblemFinder::followsFailure)
                    ? Optional.of(problem(
                            ProblemKind.FAILING_CHECKS, "was restarted for a failing check", events.get(signal)))
                    : Optional.empty();
        }
        if (end < 0 || lastBefore("Killing", end) > start) {
            return Optional.empty();
        }
        TaskEvent exit = events.get(end);
        if (exit.exitCode() == 0
                && exit.signal() == 0
                && !task.failed()
                && events.subList(end, events.size()).stream().noneMatch(TaskProblemFinder::followsFailure)) {
            return Optional.empty(); // the task had succeeded, and all tasks are being restarted
        }
        String what = task.restarts() == 0
                ? "exited"
                : "has exited and been restarted %d time%s".formatted(task.restarts(), task.restarts() == 1 ? "" : "s");
        return Optional.of(problem(ProblemKind.CRASHING, what, exit).withExitCode(exit.exitCode()));
    }

    private Optional<JobProblem> killed() {
        List<TaskEvent> events = task.events();
        int start = lastBefore(STARTED, events.size());
        return Optional.of(events.stream()
                .skip(start + 1L)
                .filter(it -> it.type().equals("Killing") || it.failsTask())
                .findFirst()
                .map(it -> problem(ProblemKind.FAILED, "has failed", it))
                .orElseGet(() -> JobProblem.of(ProblemKind.FAILED, subject() + " has failed")));
    }

    /**
     * A task that has exited more than once must run twice as long as its previous run, or a slow crash loop would look
     * healthy.
     */
    private boolean hasRecovered() {
        List<TaskEvent> events = task.events();
        int end = lastBefore(TERMINATED, events.size());
        int start = lastBefore(STARTED, end);
        Duration probation = minHealthyTime;
        if (start >= 0 && lastBefore(TERMINATED, start) >= 0) {
            Duration twice = Duration.between(
                            events.get(start).time(), events.get(end).time())
                    .multipliedBy(2);
            probation = Collections.max(List.of(probation, Collections.min(List.of(twice, MAX_PROBATION))));
        }
        return task.startedAt() == null || !now.isBefore(task.startedAt().plus(probation));
    }

    private static boolean followsFailure(TaskEvent event) {
        return event.type().equals("Not Restarting")
                || !event.details().getOrDefault("start_delay", "0").equals("0");
    }

    /** The position of the last event of this type before {@code end}, or -1. */
    private int lastBefore(String type, int end) {
        int at = end - 1;
        while (at >= 0 && !task.events().get(at).type().equals(type)) {
            at--;
        }
        return Math.max(-1, at);
    }

    private JobProblem problem(ProblemKind kind, String what, TaskEvent event) {
        return JobProblem.of(kind, "%s %s: %s".formatted(subject(), what, event.displayMessage()));
    }

    private String subject() {
        return "Task " + Problems.quote(name);
    }
}
