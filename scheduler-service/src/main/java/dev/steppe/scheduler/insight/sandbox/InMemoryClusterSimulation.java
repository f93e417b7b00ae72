package dev.steppe.scheduler.insight.sandbox;

import dev.steppe.model.Refusal;
import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.api.SchedulerCallLatencyMetrics;
import dev.steppe.scheduler.evaluation.EvaluationBroker;
import dev.steppe.scheduler.evaluation.EvaluationBrokerSettings;
import dev.steppe.scheduler.evaluation.EvaluationDelivery;
import dev.steppe.scheduler.evaluation.blocked.BlockedEvaluationWatcher;
import dev.steppe.scheduler.evaluation.worker.InProcessWorkerToLeaderClient;
import dev.steppe.scheduler.evaluation.worker.SchedulingWorker;
import dev.steppe.scheduler.fleet.drain.DrainWatcher;
import dev.steppe.scheduler.fleet.rebalance.CancelRebalanceCommand;
import dev.steppe.scheduler.fleet.rebalance.RebalancePlan;
import dev.steppe.scheduler.fleet.rebalance.RebalanceWatcher;
import dev.steppe.scheduler.fleet.rebalance.StartRebalanceCommand;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.deployment.DeploymentCommand;
import dev.steppe.scheduler.workload.deployment.DeploymentWatcher;
import dev.steppe.scheduler.workload.waiting.WaitingJobWatcher;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * A private copy of the cluster: the real commands, broker, worker and watchers on one thread, with {@link
 * IdealAgentSimulator}, no journal, and a clock that jumps to whatever is due next.
 */
public final class InMemoryClusterSimulation implements StateCommandSubmitter, InstantSource {
    /**
     * About the longest that an evaluation is delayed for coalescing, or that a blocked one waits for its next check.
     */
    private static final Duration SETTLE_DELAY = Duration.ofMillis(250);

    private static final SchedulerCallLatencyMetrics UNTIMED = untimed();

    private final RandomGenerator random;
    private final SimulationTimeBudget budget;
    private final long baseIndex;
    private final EvaluationBroker broker = new EvaluationBroker(EvaluationBrokerSettings.DEFAULTS, this);
    private final InProcessWorkerToLeaderClient leader = new InProcessWorkerToLeaderClient(broker, this, UNTIMED);
    private final IdealAgentSimulator agents = new IdealAgentSimulator();
    private final ScheduledWatcher blocked = new ScheduledWatcher(new BlockedEvaluationWatcher());
    private final ScheduledWatcher deployments = new ScheduledWatcher(new DeploymentWatcher());
    private final ScheduledWatcher drains = new ScheduledWatcher(new DrainWatcher());
    private final ScheduledWatcher rebalances = new ScheduledWatcher(new RebalanceWatcher());
    private final ScheduledWatcher waits = new ScheduledWatcher(new WaitingJobWatcher());
    private final List<ScheduledWatcher> watchers = new ArrayList<>(List.of(blocked, deployments, drains, waits));
    private final ServiceInterruptionTracker interruptions = new ServiceInterruptionTracker();

    private final Set<JobKey> changedJobs = new TreeSet<>();
    private ClusterState state;
    private Instant now;

    private static final class ScheduledWatcher {
        final LeaderWatcher watcher;
        Instant due = LeaderWatcher.NEVER;

        ScheduledWatcher(LeaderWatcher watcher) {
            this.watcher = watcher;
        }
    }

    public InMemoryClusterSimulation(
            ClusterState original, Instant start, RandomGenerator random, SimulationTimeBudget budget) {
        this.random = random;
        this.budget = budget;
        this.now = start;
        // The sandbox schedules even if the real cluster's broker is paused or it rejects job registrations.
        Transaction tx = new Transaction(original, start, random);
        tx.put(tx.schedulerConfig().current().withPauseEvalBroker(false).withRejectJobRegistration(false));
        this.state = tx.preview();
        this.baseIndex = state.index();
        broker.begin(state);
        blocked.watcher.begin(state, start);
        // These watchers start from an empty state, so they act only on what changes in the sandbox.
        deployments.watcher.begin(ClusterState.EMPTY, start);
        drains.watcher.begin(ClusterState.EMPTY, start);
    }

    /** The state once the evaluations that are due, or nearly so, are done. */
    public static ClusterState caughtUp(
            ClusterState original, Instant now, RandomGenerator random, SimulationTimeBudget budget) {
        InMemoryClusterSimulation sandbox =
                new InMemoryClusterSimulation(original, now.plus(SETTLE_DELAY), random, budget);
        while (sandbox.processEvaluation()) {
            budget.check();
        }
        return sandbox.state;
    }

    public ClusterState state() {
        return state;
    }

    @Override
    public Instant instant() {
        return now;
    }

    /** The jobs whose allocations have changed here. */
    public Set<JobKey> changedJobs() {
        return changedJobs;
    }

    @Override
    public <R> CompletableFuture<R> submit(Command<R> command) {
        budget.check();
        Transaction tx = new Transaction(state, now, random);
        R reply;
        try {
            reply = command.decide(tx);
        } catch (Refusal refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
        tx.commit().ifPresent(this::publish);
        return CompletableFuture.completedFuture(reply);
    }

    public ServiceInterruptionTracker interruptions() {
        return interruptions;
    }

    /** Runs a rebalance to its end, in place of any that was running. */
    public RebalancePlan rebalance(boolean pack) {
        watchers.add(rebalances);
        if (Rebalance.running(state).isPresent()) {
            run(new CancelRebalanceCommand());
            settle();
        }
        RebalancePlan plan = RebalancePlan.of(state, pack, () -> {
            budget.check();
            return false;
        });
        if (!plan.moves().isEmpty()) {
            run(new StartRebalanceCommand(plan));
            settle();
        }
        return plan;
    }

    /** Runs evaluations, watchers and simulated agents until nothing more happens. */
    public void settle() {
        settleUnless(_ -> false);
    }

    /** Like {@link #settle}, but ends early once nothing is imminent and the state is {@code goodEnough}. */
    public void settleUnless(Predicate<ClusterState> goodEnough) {
        while (true) {
            doWhatIsDue();
            Instant next = nextEvent();
            if (next.isAfter(now.plus(SETTLE_DELAY)) && goodEnough.test(state)) {
                return;
            }
            if (!next.equals(LeaderWatcher.NEVER)) {
                now = budget.halfSpent() ? firstDrainDeadline().orElse(next) : next;
            } else if (!promoteCanaries()) {
                return;
            }
        }
    }

    private static SchedulerCallLatencyMetrics untimed() {
        CompositeMeterRegistry nowhere = new CompositeMeterRegistry();
        nowhere.config().meterFilter(MeterFilter.deny());
        return new SchedulerCallLatencyMetrics(nowhere);
    }

    private void publish(StateCommit commit) {
        state = commit.after();
        broker.committed(commit);
        agents.observe(commit);
        interruptions.observe(commit);
        commit.edits(AllocationTable.TABLE)
                .forEach(edit -> changedJobs.add(edit.latest().job()));
        for (ScheduledWatcher scheduled : watchers) {
            scheduled.due = scheduled.watcher.observe(commit) ? now : scheduled.due;
        }
    }

    private void doWhatIsDue() {
        boolean busy = true;
        while (busy) {
            budget.check();
            long before = state.index();
            busy = processEvaluation();
            for (ScheduledWatcher scheduled : watchers) {
                if (!scheduled.due.isAfter(now)) {
                    scheduled.due = LeaderWatcher.NEVER;
                    Instant again = scheduled.watcher.act(state, now, this);
                    scheduled.due = Collections.min(List.of(again, scheduled.due));
                }
            }
            agents.report(state, now, this);
            busy |= state.index() != before;
        }
    }

    private boolean processEvaluation() {
        Optional<EvaluationDelivery> delivery = leader.dequeue(Duration.ZERO);
        delivery.ifPresent(new SchedulingWorker(leader, _ -> state, this, random)::process);
        return delivery.isPresent();
    }

    /**
     * The time to jump to. It ignores deployments' deadlines and timers that predate the sandbox, which no question is
     * about.
     */
    private Instant nextEvent() {
        Stream<Instant> timers = state.evaluations().pending().stream()
                .filter(it -> it.modifyIndex() > baseIndex)
                .flatMap(it -> Stream.ofNullable(it.waitUntil()));
        return Stream.concat(timers, Stream.of(blocked.due, drains.due, rebalances.due, agents.nextReport()))
                .filter(now::isBefore)
                .min(Comparator.naturalOrder())
                .orElse(LeaderWatcher.NEVER);
    }

    /** When time runs short, a slow drain skips to its deadline, which migrates the remaining allocations at once. */
    private Optional<Instant> firstDrainDeadline() {
        return state.nodes().draining().stream()
                .filter(node -> node.modifyIndex() > baseIndex)
                .flatMap(node -> Stream.ofNullable(node.drainStrategy()))
                .flatMap(drain -> Stream.ofNullable(drain.forceDeadline()))
                .filter(now::isBefore)
                .min(Comparator.naturalOrder());
    }

    /**
     * Promotes the canaries of deployments that began in the sandbox, as an operator would. Returns whether any were
     * promoted.
     */
    private boolean promoteCanaries() {
        List<Deployment> ready = state.deployments().active().stream()
                .filter(it -> it.createIndex() > baseIndex && it.status() == Deployment.Status.RUNNING)
                .toList();
        long before = state.index();
        // The command is refused if there are no canaries or they have no room, and that is ignored.
        ready.forEach(it -> {
            var _ = submit(new DeploymentCommand.PromoteCommand(it.id(), true, List.of()));
        });
        return state.index() != before;
    }
}
