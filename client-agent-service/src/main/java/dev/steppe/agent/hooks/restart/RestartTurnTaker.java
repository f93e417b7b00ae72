package dev.steppe.agent.hooks.restart;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.spi.hook.GroupHookContext;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.model.Durations;
import dev.steppe.model.Ids;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.UpdateStrategy;
import dev.steppe.model.protocol.RestartTurnRequest;
import dev.steppe.model.protocol.RestartTurnRequest.Reply;
import dev.steppe.model.protocol.RestartTurnRequest.Step;
import dev.steppe.model.protocol.RestartTurnRequest.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Takes one allocation's turns to restart: it asks the scheduler, restarts the tasks that want it, and reports whether the
 * allocation became healthy. Its tasks share a turn.
 *
 * <p>One thread does all this, and exists only while there is something to do. Other threads touch only {@link #requests}
 * and {@link #thread}, under the monitor.
 */
final class RestartTurnTaker {
    private static final String EVENT = "Rolling Restart";
    private static final String HOLDS_TURN = "restart.turn";
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration QUERY_WAIT = Duration.ofSeconds(5);

    private final GroupHookContext group;
    private final NodeSchedulerClient scheduler;
    private final List<RollingRestartRequest> requests = new ArrayList<>();
    private @Nullable Thread thread;
    private boolean stopped;

    private @Nullable RestartHealthWatch watch;
    /** The restarts for which the group's services are out of the catalogue. */
    private final List<RollingRestartRequest> diverted = new ArrayList<>();

    private boolean failureReported;
    private boolean halted;
    private long index;
    private String lastEvent = "";

    RestartTurnTaker(GroupHookContext group, NodeSchedulerClient scheduler) {
        this.group = group;
        this.scheduler = scheduler;
    }

    synchronized void submit(RollingRestartRequest request) {
        requests.add(request);
        start();
    }

    /** Goes on with the turn that an earlier agent process had. */
    synchronized void resume() {
        if (holdsTurn()) {
            start();
        }
    }

    synchronized void stop() {
        stopped = true;
        if (thread != null) {
            thread.interrupt();
        }
    }

    private void start() {
        if (thread == null && !stopped) {
            thread = Thread.ofVirtual().name("restart-turn").start(this::run);
        }
    }

    private void run() {
        try {
            if (holdsTurn()) {
                startWatch();
            }
            while (hasWork()) {
                Thread.sleep(POLL_INTERVAL); // which also lets the changes of one moment share a restart
                List<RollingRestartRequest> due = wanted();
                if (!due.isEmpty() && group.isDiskFull()) {
                    // A task that is stopped on a full disk cannot start again, so it is better off with its old
                    // values.
                    holdBack(due, "The restart waits until the node's disk has room");
                } else if (!due.isEmpty()) {
                    askAndRestart(due);
                    continue;
                }
                judge();
            }
        } catch (InterruptedException _) {
            // The allocation is ending, or the agent is.
        }
    }

    private synchronized boolean hasWork() {
        if (requests.isEmpty() && watch == null) {
            thread = null;
            return false;
        }
        return true;
    }

    private List<RollingRestartRequest> wanted() {
        List<RollingRestartRequest> all;
        synchronized (this) {
            all = List.copyOf(requests);
        }
        List<RollingRestartRequest> wanted =
                all.stream().filter(RollingRestartRequest::isWanted).toList();
        synchronized (this) {
            requests.removeIf(request -> all.contains(request) && !wanted.contains(request));
        }
        if (halted && all.stream().anyMatch(RollingRestartRequest::hasLapsed)) {
            startWatch(); // Restarted by hand, it can still show that the change does no harm.
        }
        if (wanted.isEmpty()) {
            halted = false;
            index = 0;
            lastEvent = "";
        }
        return wanted;
    }

    private void askAndRestart(List<RollingRestartRequest> due) throws InterruptedException {
        Optional<Reply> answer = ask();
        if (answer.isEmpty() && halted) {
            NodeSchedulerClient.sleepBeforeRetry(); // An outage does not make a bad change good.
            return;
        }
        if (answer.isEmpty()) {
            emit(due, "No scheduler gives the turns to restart, so the task restarts after its splay");
        }
        if (answer.isEmpty() || answer.get().verdict() == Verdict.UNPACED) {
            sleepSplay(due);
            answer = answer.or(this::ask);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException(); // and not a scheduler that is away
        }
        Verdict verdict = answer.map(Reply::verdict).orElse(Verdict.UNPACED);
        String blocker = Ids.shorten(answer.map(Reply::blocker).orElse(""));
        halted = verdict == Verdict.HALTED;
        switch (verdict) {
            case WAIT -> holdBack(due, "Waiting for its turn to restart, since others of the group are restarting");
            case HALTED ->
                holdBack(
                        due,
                        ("Not restarting, since allocation %s did not become healthy after its restart. Mend what changed;"
                                        + " restarts go on once it or its replacement is healthy")
                                .formatted(blocker));
            case UNPACED -> {
                if (due.stream().anyMatch(RollingRestartRequest::isWanted) && !group.isDiskFull()) {
                    restart(wanted());
                }
            }
            case GO -> restartInTurn();
        }
    }

    /** Empty if no scheduler answers. */
    private Optional<Reply> ask() {
        Optional<UpdateStrategy> update = update();
        if (update.isEmpty()) {
            return Optional.of(new Reply(Verdict.UNPACED, "", 0));
        }
        Optional<Reply> reply =
                call(group.isHealthy(update.get().healthCheck()) ? Step.ASK : Step.ASK_WHILE_UNHEALTHY, index);
        index = reply.map(Reply::index).orElse(0L);
        return reply;
    }

    private void restartInTurn() throws InterruptedException {
        setHoldsTurn(true);
        List<RollingRestartRequest> due = wanted();
        due.forEach(request -> request.setHeldBack(false));
        if (diverted.isEmpty() && due.stream().anyMatch(request -> request.divertsTraffic)) {
            diverted.addAll(due);
            group.setRestarting(true);
            Duration delay = requireNonNullElse(group.assignment().group().shutdownDelay(), Duration.ZERO);
            if (delay.isPositive()) {
                emit(due, "Waiting for the group's shutdown_delay of " + Durations.format(delay));
                Thread.sleep(delay);
            }
            due = wanted();
            diverted.addAll(due);
        }
        restart(due);
        failureReported = false;
        startWatch();
    }

    private void restart(List<RollingRestartRequest> due) {
        due.forEach(RollingRestartRequest::carryOut);
        synchronized (this) {
            requests.removeAll(due);
        }
        index = 0;
    }

    private void startWatch() {
        // Without an update block any more, all that is left is to give the turn back.
        watch = new RestartHealthWatch(group, update().orElse(RestartHealthWatch.AT_ONCE), !diverted.isEmpty());
    }

    private void judge() {
        RestartHealthWatch current = watch;
        if (current == null) {
            return;
        }
        if (!diverted.isEmpty()
                && (current.isOverdue() || diverted.stream().allMatch(RollingRestartRequest::isThrough))) {
            diverted.clear();
            group.setRestarting(false);
        }
        if (diverted.isEmpty() && current.hasSettled()) {
            if (call(Step.HEALTHY, 0).isPresent()) {
                setHoldsTurn(false);
                watch = null;
            }
        } else if (current.isOverdue() && !failureReported && holdsTurn()) {
            failureReported = call(Step.FAILED, 0).isPresent();
            if (failureReported) {
                String message =
                        "Not healthy by the healthy_deadline after its restart, so no other allocation restarts";
                group.tasks().forEach(task -> task.emitEvent(EVENT, message));
            }
        }
    }

    /** Empty if it is worth calling again. A scheduler that knows neither the route nor the allocation takes no turns. */
    private Optional<Reply> call(Step step, long after) {
        RestartTurnRequest request = new RestartTurnRequest(group.assignment().id(), step);
        try {
            return Optional.of(scheduler.postBlockingQuery("restart-turn", request, after, QUERY_WAIT, Reply.class));
        } catch (Refusal e) {
            return e.kind() == Refusal.Kind.NOT_FOUND
                    ? Optional.of(new Reply(Verdict.UNPACED, "", 0))
                    : Optional.empty();
        }
    }

    private Optional<UpdateStrategy> update() {
        return Optional.ofNullable(group.assignment().group().update()).filter(update -> update.maxParallel() > 0);
    }

    /** Ends early once none of the restarts is wanted, so that a later one does not inherit the wait. */
    private static void sleepSplay(List<RollingRestartRequest> due) throws InterruptedException {
        long splay = due.stream()
                .mapToLong(request -> request.splay.toMillis())
                .max()
                .orElse(0);
        for (long left = ThreadLocalRandom.current().nextLong(splay + 1);
                left > 0 && due.stream().anyMatch(RollingRestartRequest::isWanted);
                left -= POLL_INTERVAL.toMillis()) {
            Thread.sleep(POLL_INTERVAL);
        }
    }

    private void holdBack(List<RollingRestartRequest> due, String why) {
        due.forEach(request -> request.setHeldBack(true));
        emit(due, why);
    }

    private void emit(List<RollingRestartRequest> due, String message) {
        if (!message.equals(lastEvent) && !Thread.currentThread().isInterrupted()) {
            due.stream().map(request -> request.task).distinct().forEach(task -> task.emitEvent(EVENT, message));
        }
        lastEvent = message;
    }

    private boolean holdsTurn() {
        return firstTask().hookState(HOLDS_TURN).map(Boolean::valueOf).orElse(false);
    }

    private void setHoldsTurn(boolean holds) {
        firstTask().saveHookState(HOLDS_TURN, String.valueOf(holds));
    }

    /** A group has no hook state of its own. */
    private TaskHookContext firstTask() {
        return group.tasks().stream()
                .min(Comparator.comparing(task -> task.task().name()))
                .orElseThrow();
    }
}
