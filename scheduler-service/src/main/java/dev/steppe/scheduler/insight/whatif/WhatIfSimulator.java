package dev.steppe.scheduler.insight.whatif;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.node.Node;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.autoscaling.sizing.ResizeJobCommand;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.node.SetNodeStatusCommand;
import dev.steppe.scheduler.insight.sandbox.HypotheticalNodeFactory;
import dev.steppe.scheduler.insight.sandbox.InMemoryClusterSimulation;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.ChangedNode;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast.NodeFate;
import dev.steppe.scheduler.scheduling.place.NodeRejectionReasonLister;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.policy.SubmitPolicyEnforcer;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Answers a what-if question by running the real commands in an {@link InMemoryClusterSimulation}. */
public record WhatIfSimulator(ClusterState state, Instant now, String region, CallerPermissions rights) {
    private static final Duration DEFAULT_DEADLINE = Duration.ofHours(1);

    public WhatIfForecast answer(WhatIfRequest question, RandomGenerator random, SimulationTimeBudget budget) {
        question.scale().forEach(this::authorize);
        question.resize().forEach(resize -> rights.require(AclCapability.SUBMIT_JOB, resize.namespace()));
        WhatIfRequest.Drain drain = question.drain();
        List<Node> drained = select("Drain", drain, budget);
        List<Node> lost = select("Lose", question.lose(), budget);

        ClusterState before = InMemoryClusterSimulation.caughtUp(state, now, random, budget);
        InMemoryClusterSimulation sandbox = new InMemoryClusterSimulation(before, now, random, budget);
        List<ChangedNode> nodes = new ArrayList<>();
        for (WhatIfRequest.Add add : question.add()) {
            HypotheticalNodeFactory.add(sandbox, state.nodes().require(add.likeNodeId()), add.count())
                    .forEach(node -> nodes.add(new ChangedNode(node.id(), node.name(), NodeFate.ADDED)));
        }
        question.scale().forEach(scale -> sandbox.run(command(scale)));
        question.resize().forEach(resize -> sandbox.run(command(resize)));
        for (Node node : drained) {
            sandbox.run(new DrainNodeCommand(node.id(), spec(requireNonNull(drain)), false, Map.of()));
            nodes.add(new ChangedNode(node.id(), node.name(), NodeFate.DRAINED));
        }
        for (Node node : lost) {
            sandbox.run(new SetNodeStatusCommand(node.id(), true));
            nodes.add(new ChangedNode(node.id(), node.name(), NodeFate.LOST));
        }
        sandbox.settle();
        if (question.rebalance() != null) {
            sandbox.rebalance(question.rebalance().pack())
                    .emptiedNodeIds()
                    .forEach(id -> nodes.add(new ChangedNode(
                            id, sandbox.state().nodes().require(id).name(), NodeFate.EMPTIED)));
        }
        return new WhatIfForecastCalculator(
                        before, sandbox.state(), namespace -> rights.has(AclCapability.READ_JOB, namespace))
                .forecast(
                        state.index(),
                        nodes,
                        sandbox.changedJobs(),
                        sandbox.interruptions().all());
    }

    /** Comes before the job is looked up, so that a refusal does not tell whether it exists. */
    private void authorize(WhatIfRequest.Scale scale) {
        if (!rights.has(AclCapability.SUBMIT_JOB, scale.namespace())) {
            rights.require(AclCapability.SCALE_JOB, scale.namespace());
        }
    }

    private ScaleJobCommand command(WhatIfRequest.Scale scale) {
        JobKey key = new JobKey(scale.namespace(), scale.jobId());
        List<TaskGroup> groups = state.jobs().require(key).taskGroups();
        if (scale.group().isEmpty() && groups.size() > 1) {
            throw Refusal.invalid("the job " + Problems.quote(key) + " has several groups; name the one to scale");
        }
        String group = scale.group().isEmpty() ? groups.getFirst().name() : scale.group();
        return new ScaleJobCommand(
                key, new ScalingRequest(scale.count(), Map.of("Group", group), "", false, Map.of(), false, 0), rights);
    }

    private ResizeJobCommand command(WhatIfRequest.Resize resize) {
        JobAdmissionCheck policies = (before, job, problems) ->
                new SubmitPolicyEnforcer(rights, false).checkPolicies(before, job.namespace(), () -> job, problems);
        return new ResizeJobCommand(
                new JobKey(resize.namespace(), resize.jobId()), resize.sizes(), IndexCheck.NONE, policies, "");
    }

    private static DrainNodeCommand.Spec spec(WhatIfRequest.Drain drain) {
        return new DrainNodeCommand.Spec(
                drain.deadline().isZero() ? DEFAULT_DEADLINE : drain.deadline(),
                drain.ignoreSystemJobs(),
                drain.surge());
    }

    private List<Node> select(String part, WhatIfRequest.@Nullable Selection selection, SimulationTimeBudget budget) {
        if (selection == null) {
            return List.of();
        }
        Map<String, Node> selected = new TreeMap<>();
        List<Predicate<Node>> tests = selection.constraints().stream()
                .map(rule -> NodeRejectionReasonLister.matching(rule, region))
                .toList();
        if (!tests.isEmpty()) {
            for (Node node : state.nodes().all()) {
                budget.check();
                if (tests.stream().allMatch(test -> test.test(node))) {
                    selected.put(node.id(), node);
                }
            }
            if (selected.isEmpty()) {
                String rules =
                        selection.constraints().stream().map(Problems::quote).collect(Collectors.joining(" and "));
                throw Refusal.invalid(part + ": no node meets " + rules);
            }
        }
        selection.nodeIds().forEach(id -> selected.put(id, state.nodes().require(id)));
        return List.copyOf(selected.values());
    }
}
