package dev.steppe.cli.progress;

import static dev.steppe.cli.terminal.JsonTableRows.text;
import static java.util.Objects.requireNonNull;

import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Problems;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * Follows the allocations that a command's outcome depends on and that no deployment watches, until they are healthy or
 * have failed.
 */
final class AllocationHealthMonitor {
    private static final int MAX_ALLOCATIONS_WITH_EVENTS = 200;

    private final ChangedJobReference job;
    private final ExpectedJobOutcome expected;
    private final Set<String> watchedByDeployment;
    private final NonDeploymentAllocationHealthChecker readiness;
    private final TaskEventPrinter eventPrinter;
    private final BlockingQueryWatcher allocations;
    private boolean shortWhileIdle;
    private long lastUndecided;

    AllocationHealthMonitor(ChangedJobReference job, ExpectedJobOutcome expected, Set<String> watchedByDeployment) {
        this.job = job;
        this.expected = expected;
        this.allocations = job.watch("/allocations");
        this.watchedByDeployment = watchedByDeployment;
        this.readiness = new NonDeploymentAllocationHealthChecker(job.since());
        this.eventPrinter = new TaskEventPrinter(job.context().printer());
    }

    int follow() {
        OptionalInt outcome = poll();
        while (outcome.isEmpty()) {
            outcome = poll();
        }
        return outcome.getAsInt();
    }

    /** Waits a second at most for a change, and returns the exit code once there is one. */
    OptionalInt poll() {
        JsonNode all = allocations.next();
        Optional<JsonNode> spec = job.current();
        if (spec.isEmpty() && expected instanceof ExpectedJobOutcome.Replacement) {
            return OptionalInt.of(ExitCode.OK); // a stopped job wants no successors
        }
        OptionalInt undone = job.reportIfUndone(expected, spec);
        return undone.isPresent() ? undone : new Poll(spec.orElseThrow(), JsonTableRows.of(all)).outcome();
    }

    /** One poll of the job and its allocations. */
    private final class Poll {
        private final JsonNode spec;
        private final boolean batch;
        private final boolean everyNode;
        private final Map<String, JsonNode> groups = new LinkedHashMap<>();
        private final List<JsonNode> groupAllocations;
        private final List<JsonNode> required;

        Poll(JsonNode spec, List<JsonNode> all) {
            this.spec = spec;
            this.batch = Set.of("batch", "sysbatch").contains(text(spec, "Type"));
            this.everyNode = Set.of("system", "sysbatch").contains(text(spec, "Type"));
            spec.path("TaskGroups").forEach(group -> groups.put(text(group, "Name"), group));
            groups.keySet().removeIf(name -> !expected.affects(name) || watchedByDeployment.contains(name));
            this.groupAllocations = all.stream()
                    .filter(it -> groups.containsKey(text(it, "TaskGroup")))
                    .toList();
            this.required = groupAllocations.stream()
                    .filter(it -> expected.requiresHealthy(it, job.since()))
                    .toList();
        }

        OptionalInt outcome() {
            if (required.size() <= MAX_ALLOCATIONS_WITH_EVENTS) {
                required.stream().filter(this::isNew).forEach(eventPrinter::printNewEvents);
            }
            List<JsonNode> failed = required.stream().filter(this::hasFailed).toList();
            if (!failed.isEmpty()) {
                return fail(failed, "has failed");
            }

            Map<NonDeploymentAllocationHealthChecker.Verdict, List<JsonNode>> verdicts = verdicts();
            if (verdicts.containsKey(NonDeploymentAllocationHealthChecker.Verdict.CRASH_LOOP)) {
                return fail(
                        verdicts.getOrDefault(NonDeploymentAllocationHealthChecker.Verdict.CRASH_LOOP, List.of()),
                        "keeps failing");
            }
            if (verdicts.containsKey(NonDeploymentAllocationHealthChecker.Verdict.OVERDUE)) {
                return fail(
                        verdicts.getOrDefault(NonDeploymentAllocationHealthChecker.Verdict.OVERDUE, List.of()),
                        "was not healthy by its deadline");
            }

            // A group that is after others has no allocations until they are complete.
            List<String> shortGroups = groups.values().stream()
                    .filter(it -> it.path("After").isEmpty() && missing(it) > 0)
                    .map(it -> text(it, "Name"))
                    .toList();
            // The list may be older than an evaluation that has just ended, so a shortfall must show in two polls.
            boolean wasShortWhileIdle = shortWhileIdle;
            shortWhileIdle = !shortGroups.isEmpty() && !job.isBeingEvaluated();
            if (!shortGroups.isEmpty()) {
                OptionalInt shortfall =
                        wasShortWhileIdle && shortWhileIdle ? shortfall(shortGroups) : OptionalInt.empty();
                if (shortfall.isPresent() || !wasShortWhileIdle || !shortWhileIdle) {
                    return shortfall;
                }
            }
            return awaitUndecided(
                    verdicts.getOrDefault(NonDeploymentAllocationHealthChecker.Verdict.UNDECIDED, List.of())
                            .size());
        }

        private Map<NonDeploymentAllocationHealthChecker.Verdict, List<JsonNode>> verdicts() {
            Set<String> failingChecks = failingChecks();
            return required.stream()
                    .filter(AllocationHealthMonitor::occupiesSlot)
                    .collect(Collectors.groupingBy(it -> {
                        JsonNode group = requireNonNull(groups.get(text(it, "TaskGroup")));
                        boolean usesChecks = group.at("/Update/HealthCheck")
                                .asString("checks")
                                .equals("checks");
                        return readiness.check(
                                it,
                                group,
                                batch,
                                expected.awaitsChange(it) || (usesChecks && failingChecks.contains(text(it, "ID"))));
                    }));
        }

        private Set<String> failingChecks() {
            if (batch
                    || groups.values().stream()
                            .flatMap(it -> it.findValues("Checks").stream())
                            .allMatch(JsonNode::isEmpty)) {
                return Set.of();
            }
            return job.watch("/services")
                    .next()
                    .valueStream()
                    .filter(it -> it.has("Health") && !text(it, "Health").equals("passing")) // Nomad tells none
                    .map(it -> text(it, "AllocID"))
                    .collect(Collectors.toSet());
        }

        private long missing(JsonNode group) {
            List<JsonNode> present = groupAllocations.stream()
                    .filter(it -> it.path("TaskGroup").equals(group.path("Name")))
                    .filter(it -> occupiesSlot(it) || (batch && completedSuccessfully(it)))
                    .toList();
            return expected.missing(group, present);
        }

        /**
         * The exit code for groups that lack allocations. Empty if that is no failure: the job may no longer want a
         * replacement.
         */
        private OptionalInt shortfall(List<String> shortGroups) {
            for (String group : shortGroups) {
                String name = Problems.quote(group);
                if (job.queued(group) > 0) {
                    return OptionalInt.of(
                            job.reportFailure(ExitCode.NOT_PLACED, "has work in group " + name + " with no room"));
                }
                if (everyNode
                        && !(expected instanceof ExpectedJobOutcome.Replacement
                                || expected instanceof ExpectedJobOutcome.Restart)) {
                    return OptionalInt.of(
                            job.reportFailure(ExitCode.NOT_PLACED, "has no node that can take group " + name));
                }
                if (!(expected instanceof ExpectedJobOutcome.Replacement)) {
                    return OptionalInt.of(job.reportFailure(ExitCode.FAILED, "lacks allocations in group " + name));
                }
            }
            return OptionalInt.empty();
        }

        private OptionalInt awaitUndecided(int undecided) {
            if (undecided > 0) {
                if (undecided != lastUndecided) {
                    job.context()
                            .printer()
                            .step(
                                    TextColour.PLAIN,
                                    "Waiting for %d allocation%s to %s"
                                            .formatted(
                                                    undecided,
                                                    undecided == 1 ? "" : "s",
                                                    batch ? "start" : "be healthy"));
                }
                lastUndecided = undecided;
                return OptionalInt.empty();
            }
            if (groups.isEmpty()) {
                return OptionalInt.of(ExitCode.OK);
            }
            boolean complete = text(spec, "Status").equals("dead") && batch;
            return OptionalInt.of(
                    job.report(ExitCode.OK, complete ? "is complete" : batch ? "has started" : "runs as asked"));
        }

        /**
         * A failed allocation counts until it is replaced. One that is older than the command counts only if it runs
         * the job's current version.
         */
        private boolean hasFailed(JsonNode allocation) {
            String status = text(allocation, "ClientStatus");
            boolean notReplaced = text(allocation, "DesiredStatus").equals("run")
                    && text(allocation, "NextAllocation").isEmpty();
            boolean ofThisVersion = allocation.path("JobVersion").equals(spec.path("Version"));

            return (status.equals("failed") || (status.equals("complete") && !batch))
                    && notReplaced
                    && (isNew(allocation) || ofThisVersion);
        }

        private boolean isNew(JsonNode allocation) {
            return allocation.path("CreateIndex").asLong(0) > job.since();
        }

        private OptionalInt fail(List<JsonNode> failing, String what) {
            new FailedTaskPrinter(job.context(), true).print(failing);
            return OptionalInt.of(job.reportFailure(
                    ExitCode.FAILED,
                    "%s in %d allocation%s".formatted(what, failing.size(), failing.size() == 1 ? "" : "s")));
        }
    }

    private static boolean occupiesSlot(JsonNode allocation) {
        return text(allocation, "DesiredStatus").equals("run")
                && switch (text(allocation, "ClientStatus")) {
                    case "pending", "running" -> true;
                    case "unknown" -> text(allocation, "NextAllocation").isEmpty();
                    default -> false;
                };
    }

    private static boolean completedSuccessfully(JsonNode allocation) {
        return text(allocation, "ClientStatus").equals("complete")
                && allocation
                        .path("TaskStates")
                        .valueStream()
                        .noneMatch(it -> it.path("Failed").asBoolean(false));
    }
}
