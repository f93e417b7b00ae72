package dev.steppe.scheduler.autoscaling.policy;

import dev.steppe.model.Problems;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.protocol.usage.UsageHistogram;
import java.util.ArrayList;
import java.util.List;

/** Which figure of a task's history its size follows: what the {@code policy} of its {@code scaling} block says. */
public sealed interface SizingStrategy {
    double of(UsageHistogram usage);

    /** Such as "the peak". */
    String describe();

    record Percentile(int percent) implements SizingStrategy {
        @Override
        public double of(UsageHistogram usage) {
            return usage.percentile(percent);
        }

        @Override
        public String describe() {
            return percent == 100 ? "the peak" : "p" + percent;
        }
    }

    record Mean() implements SizingStrategy {
        @Override
        public double of(UsageHistogram usage) {
            return usage.mean();
        }

        @Override
        public String describe() {
            return "the mean";
        }
    }

    /** One for each check that can be followed. What cannot is noted in {@code problems}, as an error. */
    static List<SizingStrategy> read(ScalingPolicy scaling, Problems problems) {
        AutoscalingPolicyConfigBlock policy = new AutoscalingPolicyConfigBlock(scaling.policy(), problems);
        policy.allowOnly("check", "cooldown", "evaluation_interval");
        for (String name : List.of("cooldown", "evaluation_interval")) {
            problems.require(!policy.has(name), name, "recommendations are renewed at --usage-store-interval");
        }
        List<SizingStrategy> strategies = new ArrayList<>();
        for (AutoscalingPolicyConfigBlock.Labelled check : policy.labelled("check")) {
            check.block().allowOnly("strategy");
            check.block().require("strategy");
            for (AutoscalingPolicyConfigBlock.Labelled strategy : check.block().labelled("strategy")) {
                AutoscalingPolicyConfigBlock settings = strategy.block();
                boolean isPercentile = strategy.label().equals("app-sizing-percentile");
                settings.allowOnly(isPercentile ? new String[] {"percentile"} : new String[0]);
                switch (strategy.label()) {
                    case "app-sizing-percentile" ->
                        strategies.add(new Percentile(settings.integer("percentile", 99, 1, 100)));
                    case "app-sizing-max" -> strategies.add(new Percentile(100));
                    case "app-sizing-avg" -> strategies.add(new Mean());
                    default ->
                        settings.problems().error("is not app-sizing-percentile, app-sizing-max or app-sizing-avg");
                }
            }
        }
        return strategies;
    }
}
