package dev.steppe.scheduler.insight.whatif;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Operator;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.node.NodeValue;
import dev.steppe.scheduler.autoscaling.sizing.ResizeJobCommand;
import dev.steppe.scheduler.insight.sandbox.HypotheticalNodeFactory;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The changes to try, all at once. */
public record WhatIfRequest(
        List<Add> add,
        List<Scale> scale,
        @Nullable Drain drain,
        @Nullable Lose lose,
        @Nullable ThenRebalance rebalance,
        List<Resize> resize) {
    private static final int MAX_ITEMS = 100;
    private static final int MAX_NAMED_NODES = 10_000;
    private static final int MAX_CONSTRAINTS = 16;
    private static final Duration MAX_DEADLINE = Duration.ofDays(365);

    public WhatIfRequest(List<Add> add, List<Scale> scale, @Nullable Drain drain, @Nullable Lose lose) {
        this(add, scale, drain, lose, null, List.of());
    }

    /** A rebalance, once the other changes have settled. */
    public record ThenRebalance(boolean pack) {}

    public record Resize(String namespace, String jobId, List<ResizeJobCommand.NewSize> sizes) {}

    public record Add(String likeNodeId, int count) {}

    public record Scale(
            String namespace,
            String jobId,
            String group,
            @Nullable Integer count) {}

    /** A {@code deadline} of 0 means the default, and a negative one means at once. */
    public record Drain(
            List<String> nodeIds,
            List<Constraint> constraints,
            Duration deadline,
            boolean ignoreSystemJobs,
            boolean surge)
            implements Selection {
        public Drain(List<String> nodeIds, List<Constraint> constraints, Duration deadline, boolean ignoreSystemJobs) {
            this(nodeIds, constraints, deadline, ignoreSystemJobs, false);
        }
    }

    public record Lose(List<String> nodeIds, List<Constraint> constraints) implements Selection {}

    /** The nodes that are named, and those that meet all of the constraints. */
    sealed interface Selection {
        List<String> nodeIds();

        List<Constraint> constraints();
    }

    /** A misspelt field is refused, because ignoring it would forecast that nothing goes wrong. */
    static WhatIfRequest read(JsonNode body, String namespace) {
        Problems problems = new Problems();
        WhatIfRequest question = JsonInput.read(body, WhatIfRequest.class, problems);
        problems.warnings().forEach(problems::error);
        question.check(problems);
        problems.refuseIfAny("invalid question");
        List<Scale> scale = question.scale.stream()
                .map(it -> it.namespace.isEmpty() ? new Scale(namespace, it.jobId, it.group, it.count) : it)
                .toList();
        List<Resize> resize = question.resize.stream()
                .map(it -> it.namespace.isEmpty() ? new Resize(namespace, it.jobId, it.sizes) : it)
                .toList();
        return new WhatIfRequest(question.add, scale, question.drain, question.lose, question.rebalance, resize);
    }

    private void check(Problems problems) {
        if (add.isEmpty()
                && scale.isEmpty()
                && resize.isEmpty()
                && drain == null
                && lose == null
                && rebalance == null) {
            problems.error("it asks nothing; give Add, Scale, Resize, Drain, Lose or Rebalance");
        }
        problems.require(add.size() <= MAX_ITEMS, "Add", "may have at most " + MAX_ITEMS + " items");
        problems.require(
                add.stream().mapToLong(Add::count).sum() <= HypotheticalNodeFactory.MAX_NODES,
                "Add",
                "may add at most " + HypotheticalNodeFactory.MAX_NODES + " nodes");
        problems.each("Add", add, (it, at) -> {
            at.require(!it.likeNodeId.isEmpty(), "LikeNodeID", "is missing; name the node to copy");
            at.requireRange("Count", it.count, 1, HypotheticalNodeFactory.MAX_NODES);
        });
        problems.require(scale.size() <= MAX_ITEMS, "Scale", "may have at most " + MAX_ITEMS + " items");
        problems.each("Scale", scale, (it, at) -> {
            at.require(!it.jobId.isEmpty(), "JobID", "is missing");
            at.require(it.count != null, "Count", "is missing");
            at.requireRange("Count", it.count == null ? 0 : it.count, 0, Limits.ALLOCATIONS_PER_JOB);
        });
        problems.require(resize.size() <= MAX_ITEMS, "Resize", "may have at most " + MAX_ITEMS + " items");
        problems.each("Resize", resize, (it, at) -> {
            at.require(!it.jobId.isEmpty(), "JobID", "is missing");
            at.require(!it.sizes.isEmpty(), "Sizes", "is empty");
        });
        if (drain != null) {
            check(drain, problems.at("Drain"));
            problems.at("Drain")
                    .require(drain.deadline.compareTo(MAX_DEADLINE) <= 0, "Deadline", "may be at most a year");
        }
        if (lose != null) {
            check(lose, problems.at("Lose"));
        }
    }

    private static void check(Selection nodes, Problems here) {
        if (nodes.nodeIds().isEmpty() && nodes.constraints().isEmpty()) {
            here.error("names no node; give NodeIDs or Constraints");
        }
        here.require(
                nodes.nodeIds().size() <= MAX_NAMED_NODES, "NodeIDs", "may name at most " + MAX_NAMED_NODES + " nodes");
        if (nodes.constraints().size() > MAX_CONSTRAINTS) {
            here.at("Constraints").error("may have at most " + MAX_CONSTRAINTS + " items");
        } else {
            here.each("Constraints", nodes.constraints(), WhatIfRequest::check);
        }
    }

    private static void check(Constraint rule, Problems here) {
        NodeValue left = new NodeValue(rule.left());
        here.require(
                left.isReference() && !left.isUnknown(),
                "LTarget",
                "must name something about a node, such as ${meta.rack} or ${node.datacenter}");
        Operator operator =
                Operator.spelt(rule.operand()).filter(it -> !it.distinguishes()).orElse(null);
        if (operator == null) {
            here.at("Operand").error(Problems.quote(rule.operand()) + " is not an operator that selects nodes");
        } else if (!new NodeValue(rule.right()).isReference()) {
            try {
                var _ = operator.against(rule.right());
            } catch (IllegalArgumentException e) {
                here.at("RTarget").error(String.valueOf(e.getMessage()));
            }
        }
    }
}
