package dev.steppe.scheduler.insight.explain.remedy;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.insight.explain.report.NodeNameRedactor;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion.SuggestedSize;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion.SuggestionKind;
import dev.steppe.scheduler.scheduling.place.feasibility.PlacementObstacle;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Looks for changes to the job that would place the waiting allocations. The funnel shows which are worth testing. */
public record JobChangeSuggester(
        PlacementSuggestionSimulator tester, NodeRejectionBreakdown funnel, NodeNameRedactor names) {
    private static final int MAX_CANDIDATES = 4;

    /** The constraints of the job, the group and its tasks. */
    public static List<Constraint> constraintsOf(Job job, TaskGroup group) {
        Stream<Constraint> ofTasks = group.tasks().stream().flatMap(task -> task.constraints().stream());
        return Stream.concat(Stream.concat(job.constraints().stream(), group.constraints().stream()), ofTasks)
                .distinct()
                .toList();
    }

    public Optional<PlacementSuggestion> resize() {
        List<SuggestedSize> sizes = new ArrayList<>(funnel.verdicts().stream()
                .filter(it -> it.only(PlacementObstacle.ObstacleKind.RESOURCE))
                .flatMap(it -> it.obstacles().stream())
                .map(it -> ReducibleResource.named(it.rule()))
                .distinct()
                .sorted()
                .flatMap(resource -> resource.deepestCut(tester.group()).stream())
                .toList());
        if (sizes.isEmpty() || !tester.isPlacedAfter(resized(sizes))) {
            return Optional.empty();
        }
        for (int at = 0; at < sizes.size(); at++) {
            sizes.set(at, shallowestCut(List.copyOf(sizes), at));
        }
        sizes.removeIf(size -> size.to() == size.from());
        return allowed(List.copyOf(sizes))
                .filter(it -> !it.isEmpty())
                .map(it -> PlacementSuggestion.of(
                                SuggestionKind.RESIZE,
                                it.stream()
                                        .map(JobChangeSuggester::describe)
                                        .collect(Collectors.joining(", and ", "Lower ", "")))
                        .withSizes(it));
    }

    /** These sizes or, if a submit policy refuses them, the largest round sizes below them that the policies allow. */
    private Optional<List<SuggestedSize>> allowed(List<SuggestedSize> sizes) {
        if (tester.allows(resized(sizes))) {
            return Optional.of(sizes);
        }
        return IntStream.of(2, 4, 8, 10, 16, 32, 50, 64, 100, 128, 250, 256, 500, 512, 1_000, 1_024)
                .mapToObj(step -> sizes.stream()
                        .map(it -> it.to() < step ? it : withTarget(it, it.to() / step * step))
                        .toList())
                .distinct()
                .sorted(Comparator.comparingInt(
                        cut -> -cut.stream().mapToInt(SuggestedSize::to).sum()))
                .filter(cut -> tester.isAllowedAndPlaced(resized(cut)))
                .findFirst();
    }

    public Optional<PlacementSuggestion> addDatacenter() {
        Job job = tester.job();
        return funnel.verdicts().stream()
                // Datacenter names are shown only to a caller who may read nodes.
                .filter(it -> names.readable()
                        && !it.obstacles().isEmpty()
                        && it.only(PlacementObstacle.ObstacleKind.DATACENTER))
                .map(it -> it.node().datacenter())
                .distinct()
                .limit(MAX_CANDIDATES)
                .filter(name -> tester.isAllowedAndPlaced(
                        job.withDatacenters(Stream.concat(job.datacenters().stream(), Stream.of(name))
                                .toList())))
                .findFirst()
                .map(name -> PlacementSuggestion.of(
                                SuggestionKind.ADD_DATACENTER,
                                "Add " + Problems.quote(name) + " to the job's datacenters")
                        .withDatacenter(name));
    }

    public Optional<PlacementSuggestion> removeConstraints() {
        List<Constraint> all = constraintsOf(tester.job(), tester.group());
        List<List<Constraint>> candidates = funnel.verdicts().stream()
                .filter(it ->
                        it.only(PlacementObstacle.ObstacleKind.FILTER, PlacementObstacle.ObstacleKind.DISTINCTNESS))
                .map(NodeRejectionBreakdown.NodeVerdict::obstacles)
                .distinct()
                .map(obstacles ->
                        all.stream().filter(rule -> causesAny(rule, obstacles)).toList())
                .filter(rules -> !rules.isEmpty())
                .limit(MAX_CANDIDATES)
                .toList();
        // Several allocations may need more nodes than the removal of any one set opens.
        List<Constraint> together =
                candidates.stream().flatMap(List::stream).distinct().toList();
        return Stream.concat(candidates.stream(), Stream.of(together))
                .distinct()
                .filter(rules -> !rules.isEmpty() && tester.isAllowedAndPlaced(without(rules)))
                .findFirst()
                .map(rules -> PlacementSuggestion.of(SuggestionKind.REMOVE_CONSTRAINTS, describe(rules))
                        .withConstraints(rules));
    }

    /** Simulating a rolling update is slow, so the search first tries each size on the job without its update block. */
    private SuggestedSize shallowestCut(List<SuggestedSize> sizes, int at) {
        SuggestedSize deepest = sizes.get(at);
        IntFunction<Job> job = amount -> {
            List<SuggestedSize> tried = new ArrayList<>(sizes);
            tried.set(at, withTarget(deepest, amount));
            return resized(tried);
        };
        int beyond = sizes.size() == 1 ? deepest.from() : deepest.from() + 1;
        PlacementSuggestionSimulator quickTester = tester.within(tester.budget().share(2));
        int guess = PlacementSuggestionSimulator.bisect(
                deepest.to(),
                beyond,
                amount -> quickTester.isPlacedAfter(job.apply(amount).mapGroups(it -> it.withUpdate(null))));
        return withTarget(
                deepest,
                tester.isPlacedAfter(job.apply(guess))
                        ? guess
                        : PlacementSuggestionSimulator.bisect(
                                deepest.to(), guess, amount -> tester.isPlacedAfter(job.apply(amount))));
    }

    private static SuggestedSize withTarget(SuggestedSize size, int amount) {
        return new SuggestedSize(size.task(), size.resource(), size.from(), amount);
    }

    private Job resized(List<SuggestedSize> sizes) {
        return tester.with(group -> {
            TaskGroup changed = group;
            for (SuggestedSize size : sizes) {
                changed = ReducibleResource.named(size.resource()).resized(changed, size);
            }
            return changed;
        });
    }

    private Job without(List<Constraint> rules) {
        UnaryOperator<List<Constraint>> rest =
                all -> all.stream().filter(it -> !rules.contains(it)).toList();
        return tester.with(group -> group.withConstraints(rest.apply(group.constraints()))
                        .withTasks(group.tasks().stream()
                                .map(task -> task.withConstraints(rest.apply(task.constraints())))
                                .toList()))
                .withConstraints(rest.apply(tester.job().constraints()));
    }

    private static boolean causesAny(Constraint rule, List<PlacementObstacle> obstacles) {
        return obstacles.stream()
                .anyMatch(it -> it.rule()
                        .equals(it.kind() == PlacementObstacle.ObstacleKind.FILTER ? rule.toString() : rule.operand()));
    }

    private static String describe(SuggestedSize size) {
        String what =
                size.task().isEmpty() ? "ephemeral disk" : size.resource() + " of task " + Problems.quote(size.task());
        return "the %s from %d to %d %s"
                .formatted(
                        what,
                        size.from(),
                        size.to(),
                        ReducibleResource.named(size.resource()).unit())
                .strip();
    }

    private static String describe(List<Constraint> rules) {
        return rules.stream()
                .map(rule -> Problems.quote(rule.toString().strip()))
                .collect(Collectors.joining(
                        " and ", rules.size() == 1 ? "Remove the constraint " : "Remove the constraints ", ""));
    }
}
