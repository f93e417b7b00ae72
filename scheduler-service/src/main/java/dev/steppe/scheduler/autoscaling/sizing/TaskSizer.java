package dev.steppe.scheduler.autoscaling.sizing;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.protocol.usage.UsageHistogram;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.scheduler.autoscaling.policy.SizingStrategy;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Proposes a task's CPU and memory from its history. Too little CPU only slows a task, so CPU follows a percentile. Too
 * little memory kills it, so memory follows the peak.
 *
 * @param minHistory how long a task must have been watched, unless it was killed for memory
 */
public record TaskSizer(Duration minHistory) {
    private static final SizingStrategy FOR_CPU = new SizingStrategy.Percentile(95);
    private static final SizingStrategy FOR_MEMORY = new SizingStrategy.Percentile(100);
    private static final int HEADROOM_PERCENT = 20;
    private static final int PERCENT_AFTER_KILL = 50;
    private static final int STEP = 10;

    /** Samples miss the start of a task, so none is shrunk below this many MHz or MB. */
    private static final int FLOOR = 30;

    /** A batch task may run for only a small part of the time that it is watched. */
    private static final Duration MIN_MEASURED = Duration.ofMinutes(10);

    /** Every resource of every task that can be sized. */
    public List<SizeProposal> propose(Job job, Function<TaskKey, UsageHistory> histories) {
        List<SizeProposal> proposals = new ArrayList<>();
        for (TaskGroup group : job.taskGroups()) {
            for (Task task : group.tasks()) {
                proposals.addAll(propose(
                        group.name(), task, histories.apply(new TaskKey(job.key(), group.name(), task.name()))));
            }
        }
        return proposals;
    }

    List<SizeProposal> propose(String group, Task task, UsageHistory history) {
        UsagePeriod usage = history.total()
                .orElse(new UsagePeriod(
                        Instant.EPOCH, Instant.EPOCH, UsageHistogram.EMPTY, UsageHistogram.EMPTY, 0, 0));
        return Stream.of(SizedResource.values())
                .filter(resource -> resource.appliesTo(task))
                .map(resource -> propose(group, task, resource, usage))
                .toList();
    }

    /** A difference of a tenth is not worth a rollout. */
    static boolean isClose(int value, int to) {
        return Math.abs((long) value - to) * 10 <= to;
    }

    private record Decision(SizeProposal.Verdict verdict, int value, String reason) {}

    private SizeProposal propose(String group, Task task, SizedResource resource, UsagePeriod usage) {
        Duration watched = Duration.between(usage.start(), usage.end()).truncatedTo(ChronoUnit.SECONDS);
        Decision decision = decide(task, resource, usage, watched);
        return new SizeProposal(
                group,
                task.name(),
                resource,
                resource.of(task),
                decision.value(),
                decision.verdict(),
                decision.reason(),
                statsOf(resource.of(usage)),
                watched,
                resource == SizedResource.MEMORY ? usage.kills() : 0);
    }

    private Decision decide(Task task, SizedResource resource, UsagePeriod usage, Duration watched) {
        int current = resource.of(task);
        if (resource.isDisabledFor(task)) {
            return new Decision(SizeProposal.Verdict.DISABLED, current, "its scaling block is disabled");
        }
        UsageHistogram used = resource.of(usage);
        boolean killed = resource == SizedResource.MEMORY && usage.kills() > 0;
        long afterKill = killed ? plusPercent(usage.killedAtMb(), PERCENT_AFTER_KILL) : 0;
        boolean killedAtThisSize = killed && usage.killedAtMb() >= current;
        Optional<String> lack = lack(watched, used);
        if (lack.isPresent() && !killedAtThisSize) {
            return new Decision(SizeProposal.Verdict.TOO_LITTLE_HISTORY, current, "too little history: " + lack.get());
        }

        SizingStrategy strategy = resource.policyOf(task).stream()
                .flatMap(policy -> SizingStrategy.read(policy, new Problems()).stream())
                .max(Comparator.comparingDouble(it -> it.of(used)))
                .orElse(resource == SizedResource.CPU ? FOR_CPU : FOR_MEMORY);
        long figure = (long) Math.ceil(strategy.of(used));
        long needed = plusPercent(figure, HEADROOM_PERCENT);
        String reason = "%s is %s, plus %d%%".formatted(strategy.describe(), resource.format(figure), HEADROOM_PERCENT);
        if (afterKill >= needed && killed) {
            needed = afterKill;
            reason = "killed for memory %s at up to %s, plus %d%%"
                    .formatted(
                            usage.kills() == 1 ? "once" : usage.kills() + " times",
                            resource.format(usage.killedAtMb()),
                            PERCENT_AFTER_KILL);
        } else if (resource.bound(task, needed) < Math.min(FLOOR, current)) {
            needed = Math.min(FLOOR, current);
            reason += "; no task is shrunk below " + resource.format(FLOOR);
        }
        int value = resource.bound(task, needed);
        if (value != needed && resource.policyOf(task).isPresent()) {
            reason += "; that is %s, but its scaling block's %s is %s"
                    .formatted(resource.format(needed), value > needed ? "min" : "max", resource.format(value));
        }
        boolean mustChange = killedAtThisSize || resource.bound(task, current) != current;
        if (value == current || (isClose(value, current) && !mustChange)) {
            return new Decision(SizeProposal.Verdict.KEEP, current, reason);
        }
        return new Decision(value > current ? SizeProposal.Verdict.RAISE : SizeProposal.Verdict.LOWER, value, reason);
    }

    private Optional<String> lack(Duration watched, UsageHistogram used) {
        Duration measured = Duration.ofSeconds(used.seconds());
        Duration minMeasured = Collections.min(List.of(minHistory, MIN_MEASURED));
        if (watched.compareTo(minHistory) < 0) {
            return Optional.of("watched for %s of the %s needed"
                    .formatted(Durations.format(watched), Durations.format(minHistory)));
        }
        return measured.compareTo(minMeasured) < 0
                ? Optional.of("measured for %s of the %s needed"
                        .formatted(Durations.format(measured), Durations.format(minMeasured)))
                : Optional.empty();
    }

    /** Rounded up to a step. */
    private static long plusPercent(long value, int percent) {
        return Math.ceilDiv(value * (100 + percent), 100L * STEP) * STEP;
    }

    private static Map<String, Double> statsOf(UsageHistogram used) {
        return used.seconds() == 0
                ? Map.of()
                : new TreeMap<>(Map.of(
                        "min", (double) used.min(),
                        "mean", Math.round(used.mean() * 10) / 10.0,
                        "p50", (double) used.percentile(50),
                        "p95", (double) used.percentile(95),
                        "p99", (double) used.percentile(99),
                        "max", (double) used.peak()));
    }
}
