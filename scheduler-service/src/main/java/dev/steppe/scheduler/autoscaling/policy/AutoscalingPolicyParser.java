package dev.steppe.scheduler.autoscaling.policy;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.workload.launch.CronSchedule;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the {@code policy} block of a group's {@code scaling}, in the Nomad Autoscaler's syntax. */
public final class AutoscalingPolicyParser {
    private static final int MAX_CHECKS = 16;
    private static final int MAX_NAME_LENGTH = 256;
    private static final int MAX_QUERY_LENGTH = 4_096;
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration MONTH = Duration.ofDays(31);
    private static final Pattern USAGE = Pattern.compile("(avg|min|max|sum)_((?:cpu|memory)(?:-allocated)?)");
    private static final List<String> SOURCES = List.of("nomad-apm", "prometheus", "schedule");
    private static final List<String> STRATEGIES = List.of("target-value", "threshold", "fixed-value", "pass-through");

    private final AutoscalerSettings settings;
    private final Map<String, String> ownTarget;

    public AutoscalingPolicyParser(AutoscalerSettings settings, JobKey job, String group) {
        this.settings = settings;
        this.ownTarget = Map.of("Namespace", job.namespace(), "Job", job.id(), "Group", group);
    }

    /** Whether a policy is enabled and has checks. This is much cheaper than parsing it. */
    public static boolean isRunnable(ScalingPolicy scaling) {
        return scaling.enabled() && scaling.policy().containsKey("check");
    }

    /** Empty if the policy cannot be run, with the reasons in {@code problems}, which must start without errors. */
    public Optional<AutoscalingPolicy> read(ScalingPolicy scaling, Problems problems) {
        AutoscalingPolicyConfigBlock policy = new AutoscalingPolicyConfigBlock(scaling.policy(), problems);
        policy.allowOnly("evaluation_interval", "cooldown", "on_check_error", "target", "check");
        checkTarget(policy);
        Duration interval =
                policy.duration("evaluation_interval", ScalingPolicy.DEFAULT_EVALUATION_INTERVAL, SECOND, MONTH);
        Duration cooldown = policy.duration("cooldown", Duration.ofMinutes(5), Duration.ZERO, MONTH);
        boolean blocksScaling = failsOnError(policy, "on_check_error", false);
        List<AutoscalingPolicyConfigBlock.Labelled> blocks = policy.labelled("check");
        problems.require(
                !blocks.isEmpty() && blocks.size() <= MAX_CHECKS,
                "check",
                "a policy needs between 1 and " + MAX_CHECKS + " checks");
        List<AutoscalingPolicy.Check> checks = blocks.stream()
                .limit(MAX_CHECKS)
                .map(it -> check(it.label(), it.block(), blocksScaling))
                .toList();
        return problems.errors().isEmpty()
                ? Optional.of(new AutoscalingPolicy(
                        bounded(scaling.min()),
                        bounded(Objects.requireNonNullElse(scaling.max(), Long.MAX_VALUE)),
                        interval,
                        cooldown,
                        checks))
                : Optional.empty();
    }

    private AutoscalingPolicy.Check check(String name, AutoscalingPolicyConfigBlock check, boolean blocksScaling) {
        check.allowOnly("source", "query", "query_window", "time_zone", "group", "on_error", "strategy", "target");
        if (name.length() > MAX_NAME_LENGTH) {
            check.problems().error("a check's name may have at most " + MAX_NAME_LENGTH + " characters");
        }
        checkTarget(check);
        ScalingStrategy strategy = strategy(check);
        return new AutoscalingPolicy.Check(
                name,
                metric(check, strategy),
                strategy,
                check.text("group", ""),
                failsOnError(check, "on_error", blocksScaling));
    }

    private ScalingMetric metric(AutoscalingPolicyConfigBlock check, ScalingStrategy strategy) {
        String source = check.text("source", "nomad-apm");
        String query = check.text("query", "");
        boolean fixed = strategy instanceof ScalingStrategy.FixedValue;
        Problems problems = check.problems();
        problems.require(
                source.equals("schedule") || !check.has("time_zone"), "time_zone", "applies only to a schedule");
        if (!SOURCES.contains(source)) {
            problems.at("source").error(unknown(source, SOURCES));
        } else if (query.length() > MAX_QUERY_LENGTH) {
            problems.at("query").error("may have at most " + MAX_QUERY_LENGTH + " characters");
        } else if (query.isBlank()) {
            problems.require(fixed && !source.equals("schedule"), "query", "is missing");
        } else if (source.equals("prometheus")) {
            return promQl(check, query, strategy);
        } else if (source.equals("schedule")) {
            problems.require(fixed, "strategy", "a schedule takes the strategy \"fixed-value\"");
            return window(check, query);
        } else {
            return usage(query, problems);
        }
        return new ScalingMetric.None();
    }

    private ScalingMetric promQl(AutoscalingPolicyConfigBlock check, String query, ScalingStrategy strategy) {
        check.problems().require(settings.hasPrometheus(), "source", "needs schedulers started with --prometheus URL");
        var metric = new ScalingMetric.PromQl(
                query, check.duration("query_window", Duration.ofMinutes(1), SECOND, Duration.ofHours(1)));
        check.problems()
                .require(
                        !(strategy instanceof ScalingStrategy.Threshold threshold)
                                || threshold.trigger() <= metric.steps() + 1,
                        "query_window",
                        "holds %d points, too few for within_bounds_trigger".formatted(metric.steps() + 1));
        return metric;
    }

    private static ScalingMetric usage(String query, Problems problems) {
        Matcher parts = USAGE.matcher(query);
        if (!parts.matches()) {
            problems.at("query")
                    .error("nomad-apm takes avg, min, max or sum, then _cpu, _cpu-allocated, _memory or"
                            + " _memory-allocated, but got " + Problems.quote(query));
            return new ScalingMetric.None();
        }
        return new ScalingMetric.Usage(
                query,
                ScalingMetric.Aggregation.valueOf(parts.group(1).toUpperCase(Locale.ROOT)),
                ScalingMetric.UsageKind.valueOf(
                        parts.group(2).toUpperCase(Locale.ROOT).replace('-', '_')));
    }

    private static ScalingMetric window(AutoscalingPolicyConfigBlock check, String query) {
        check.problems()
                .require(check.has("query_window"), "query_window", "is missing; say how long the window lasts");
        Duration length = check.duration("query_window", SECOND, SECOND, MONTH);
        String zone = check.text("time_zone", "UTC");
        try {
            return new ScalingMetric.ScheduleWindow(query, new CronSchedule(List.of(query), ZoneId.of(zone)), length);
        } catch (DateTimeException _) {
            check.problems().at("time_zone").error("unknown time zone " + Problems.quote(zone));
        } catch (RuntimeException e) {
            // The cron library throws several exception types for malformed text.
            check.problems().at("query").error("invalid cron expression: " + Problems.quote(e.getMessage()));
        }
        return new ScalingMetric.None();
    }

    private static ScalingStrategy strategy(AutoscalingPolicyConfigBlock check) {
        List<AutoscalingPolicyConfigBlock.Labelled> blocks = check.labelled("strategy");
        if (blocks.size() != 1) {
            check.problems().at("strategy").error("a check needs exactly one");
            return new ScalingStrategy.PassThrough();
        }
        String name = blocks.getFirst().label();
        AutoscalingPolicyConfigBlock block = blocks.getFirst().block();
        return switch (name) {
            case "target-value" -> targetValue(block);
            case "threshold" -> threshold(block);
            case "fixed-value" -> {
                block.allowOnly("value");
                block.require("value");
                yield new ScalingStrategy.FixedValue(block.integer("value", 0, 0, Limits.ALLOCATIONS_PER_JOB));
            }
            case "pass-through" -> {
                block.allowOnly();
                yield new ScalingStrategy.PassThrough();
            }
            default -> {
                check.problems().at("strategy").error(unknown(name, STRATEGIES));
                yield new ScalingStrategy.PassThrough();
            }
        };
    }

    private static ScalingStrategy targetValue(AutoscalingPolicyConfigBlock block) {
        block.allowOnly("target", "threshold");
        block.require("target");
        var strategy = new ScalingStrategy.TargetValue(block.number("target", 1), block.number("threshold", 0.01));
        block.problems().require(strategy.target() > 0, "target", "must be above 0");
        block.problems().require(strategy.tolerance() >= 0, "threshold", "cannot be negative");
        return strategy;
    }

    private static ScalingStrategy threshold(AutoscalingPolicyConfigBlock block) {
        block.allowOnly("lower_bound", "upper_bound", "delta", "percentage", "value", "within_bounds_trigger");
        Problems problems = block.problems();
        double lower = block.number("lower_bound", Double.NEGATIVE_INFINITY);
        double upper = block.number("upper_bound", Double.POSITIVE_INFINITY);
        problems.require(
                block.has("lower_bound") || block.has("upper_bound"), "lower_bound", "set it, upper_bound or both");
        problems.require(lower <= upper, "upper_bound", "cannot be below lower_bound");
        List<ScalingStrategy.Threshold.ThresholdStep> steps = Stream.of(
                        ScalingStrategy.Threshold.ThresholdStep.values())
                .filter(step -> block.has(Json.name(step)))
                .toList();
        if (steps.size() != 1) {
            problems.error("set exactly one of delta, percentage and value");
            return new ScalingStrategy.PassThrough();
        }
        ScalingStrategy.Threshold.ThresholdStep step = steps.getFirst();
        int most = Limits.ALLOCATIONS_PER_JOB;
        double amount = switch (step) {
            case DELTA -> block.integer("delta", 1, -most, most);
            case PERCENTAGE -> block.number("percentage", 1);
            case VALUE -> block.integer("value", 0, 0, most);
        };
        problems.require(
                amount != 0 || step == ScalingStrategy.Threshold.ThresholdStep.VALUE, Json.name(step), "cannot be 0");
        return new ScalingStrategy.Threshold(
                lower,
                upper,
                block.integer("within_bounds_trigger", 5, 1, ScalingMetric.PromQl.MAX_STEPS),
                step,
                amount);
    }

    /** A policy may target only its own group, or it could scale jobs that its submitter may not. */
    private void checkTarget(AutoscalingPolicyConfigBlock block) {
        for (AutoscalingPolicyConfigBlock.Labelled target : block.labelled("target")) {
            if (!Set.of("nomad", "nomad-target").contains(target.label())
                    || !ownTarget.entrySet().containsAll(target.block().values().entrySet())) {
                target.block().problems().error("a policy can scale only its own group; leave the target out");
            }
        }
    }

    private static boolean failsOnError(AutoscalingPolicyConfigBlock block, String name, boolean fallback) {
        String choice = block.text(name, fallback ? "fail" : "ignore");
        block.problems().require(Set.of("fail", "ignore").contains(choice), name, "must be \"fail\" or \"ignore\"");
        return choice.equals("fail");
    }

    private static String unknown(String name, List<String> known) {
        return "%s is not one of %s%s"
                .formatted(Problems.quote(name), String.join(", ", known), Spelling.didYouMean(name, known));
    }

    private static int bounded(long count) {
        return Math.clamp(count, 0, Limits.ALLOCATIONS_PER_JOB);
    }
}
