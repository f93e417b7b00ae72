package dev.steppe.scheduler.insight.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.steppe.model.Ids;
import dev.steppe.model.job.HealthCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.agent.AdoptAllocationsCommand;
import dev.steppe.scheduler.fleet.agent.AgentAllocationAssignmentViews;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.insight.explain.report.JobExplanation;
import dev.steppe.scheduler.insight.explain.report.JobExplanation.Health;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.explain.report.JobProblem.ProblemKind;
import dev.steppe.scheduler.insight.explain.report.NodeNameRedactor;
import dev.steppe.scheduler.insight.explain.report.PlacementSuggestion;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.SubmitPolicy;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobHealthAssessorTest extends SimulatedScenario {
    @Test
    void aJobIsStartingUntilItsRolloutEndsAndThenHealthy() {
        submit(TestJobSpec.service("shop", 2).rolling(1));
        assertIs(Health.STARTING);

        cluster.pass(A_WHILE);
        assertIs(Health.HEALTHY);
    }

    @ParameterizedTest
    @CsvSource({"SYSTEM, HEALTHY", "BATCH, COMPLETE", "SYSBATCH, COMPLETE"})
    void theOtherTypesHaveNoProblemWhenAllGoesWell(JobType type, Health health) {
        establish(TestJobSpec.of(type, "shop", 1));

        assertIs(health);
    }

    @ParameterizedTest
    @EnumSource(names = {"SYSTEM", "SYSBATCH"})
    void aJobForEveryNodeInTheWrongDatacenterIsToldTheRightOne(JobType type) {
        establish(TestJobSpec.of(type, "shop", 1).job(it -> it.withDatacenters(List.of("dc9"))));

        assertIs(Health.UNHEALTHY, ProblemKind.NO_ROOM);
        assertThat(explain().problems().getFirst().text()).contains("No node can take it", "datacenter");
        assertThat(suggestions()).containsExactly("Add \"dc1\" to the job's datacenters");
    }

    @Test
    void allocationsThatFailAlikeAreToldOfOnce() {
        establish(TestJobSpec.system("shop").behaving(TestJobSpec.Behaviour.CRASHES));

        assertThat(explain().health()).isEqualTo(Health.UNHEALTHY);
        assertThat(explain().problems())
                .extracting(JobProblem::group, JobProblem::count)
                .containsExactly(tuple("web", 3));
    }

    @Test
    void aFailureCountsUntilItsReplacementHasProvedItself() {
        establish(TestJobSpec.service("shop", 1).rescheduling(0));
        crash(onlyLive());
        assertThat(explain().health()).isEqualTo(Health.UNHEALTHY);

        cluster.pass(TestJobSpec.RESCHEDULE_DELAY.plusSeconds(2));
        assertThat(live()).hasSize(1);
        assertThat(explain().health()).isEqualTo(Health.UNHEALTHY);

        cluster.pass(A_WHILE);
        assertIs(Health.HEALTHY);
    }

    @Test
    void aLostNodeIsAProblemOnlyWhileItsWorkIsNotReplaced() {
        establish(TestJobSpec.service("shop", 3).distinctHosts());

        cutOff("n1");
        assertIs(Health.UNHEALTHY, ProblemKind.NO_ROOM);

        cluster.join("n4", "r1");
        cluster.pass(A_WHILE);
        assertIs(Health.HEALTHY);
    }

    @Test
    void workOnANodeThatIsOutOfTouchIsNotCalledHealthy() {
        establish(TestJobSpec.system("shop").group(it -> it.withMaxClientDisconnect(Duration.ofHours(1))));

        cutOff("n1");

        assertIs(Health.UNHEALTHY, ProblemKind.DISCONNECTED);
    }

    @Test
    void aRollbackIsToldWithItsCauseThroughAScaleAndUntilTheNextSubmission() {
        TestJobSpec good = TestJobSpec.service("shop", 2).updating(1, 0, false, true, HealthCheck.TASK_STATES);
        establish(good);
        establish(good.behaving(TestJobSpec.Behaviour.CRASHES));
        cluster.run(scaleTo(3));
        cluster.pass(A_WHILE);

        assertThat(explain().health()).isEqualTo(Health.ROLLED_BACK);
        assertThat(explain().problems())
                .satisfiesExactly(
                        it -> assertThat(it.text()).startsWith("Version 1 was rolled back"),
                        it -> assertThat(it.text()).startsWith("In version 1: "));

        establish(good.labelled("mended"));
        assertIs(Health.HEALTHY);
    }

    @Test
    void aFailedRolloutThatWasNotRolledBackStaysAProblem() {
        establish(TestJobSpec.service("shop", 2).canaries(1));
        establish(TestJobSpec.service("shop", 2).canaries(1).behaving(TestJobSpec.Behaviour.SICK));

        assertThat(explain().health()).isEqualTo(Health.UNHEALTHY);
        assertThat(explain().problems().getFirst().kind()).isEqualTo(ProblemKind.DEPLOYMENT_FAILED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            t.Resources.MemoryMB >= 4000      | 8192
            t.Resources.MemoryMB % 500 == 0   | 8000
            t.Resources.MemoryMB >= 9000      |
            """)
    void aResizeIsOneThatTheSubmitPoliciesTake(String rule, Integer megabytes) {
        establish(TestJobSpec.service("shop", 1).memory(9_000));
        require("job.TaskGroups.all(g, g.Tasks.all(t, " + rule + "))");

        assertThat(explain().groups().getFirst().suggestions())
                .flatExtracting(PlacementSuggestion::sizes)
                .extracting(PlacementSuggestion.SuggestedSize::to)
                .isEqualTo(megabytes == null ? List.of() : List.of(megabytes));
    }

    @Test
    void noConstraintOrDatacenterIsSuggestedAgainstAPolicy() {
        establish(TestJobSpec.service("shop", 1).constrained("${meta.gpu}", "=", "yes"));
        assertThat(suggestions()).hasSize(1);
        require("job.TaskGroups.all(g, g.Constraints.size() > 0)");
        assertThat(suggestions()).isEmpty();

        establish(TestJobSpec.service("shop", 1).avoidingRack("r9").job(it -> it.withDatacenters(List.of("dc9"))));
        assertThat(suggestions()).hasSize(1);
        require("job.Datacenters == ['dc9']");
        assertThat(suggestions()).isEmpty();
    }

    @Test
    void aRestoreIsNamedAsWhatHoldsPlacementUntilTheNodesHaveReported() {
        establish(TestJobSpec.service("shop", 1));
        cluster.submit(tx -> {
            PostRestoreRecovery.begin(tx, true);
            return true;
        });

        assertThat(explain().notes()).singleElement().asString().contains("restored or lost", "3 nodes (n1, n2, n3)");
        assertThat(new JobDelayReasonFinder(
                                cluster.state(),
                                cluster.state().jobs().requireStored(SHOP),
                                new NodeNameRedactor(false))
                        .ofJob())
                .singleElement()
                .asString()
                .contains("3 nodes have reported");
    }

    @Test
    void aReplacementNamesTheAllocationWhoseEndItWaitsFor() {
        establish(TestJobSpec.service("shop", 1));
        Allocation old = onlyLive();
        List.of("n1", "n2", "n3").forEach(node -> cluster.agent(node).connected(false));
        cluster.run(
                new DrainNodeCommand(old.nodeId(), new DrainNodeCommand.Spec(Duration.ZERO, false), false, Map.of()));
        cluster.pass(Duration.ofSeconds(2));

        assertIs(Health.STARTING);
        assertThat(explain().groups().getFirst().notes())
                .singleElement()
                .asString()
                .contains(Ids.shorten(onlyLive().id()), "starts once " + Ids.shorten(old.id()));

        reconnect(old.nodeId());
        assertThat(explain().groups().getFirst().notes()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatWasFoundAfterARestoreIsToldAsSuchAndRanked(boolean ofKnownRelease) {
        establish(TestJobSpec.service("shop", 1));
        Assignment found = AgentAllocationAssignmentViews.of(cluster.state(), onlyLive())
                .withId("found")
                .withIndex(1);
        cluster.run(scaleTo(2));
        Job spec = ofKnownRelease
                ? found.job()
                : TestJobSpec.service("shop", 1).labelled("later").job();
        cluster.submit(tx -> {
            tx.delete(live().getLast());
            return true;
        });
        cluster.submit(new AdoptAllocationsCommand(
                "n3",
                List.of(found.withJob(spec)),
                Map.of(),
                AdoptAllocationsCommand.MissingReportMeaning.INCONCLUSIVE));
        if (ofKnownRelease) {
            cluster.settle();
            assertThat(live()).noneMatch(Allocation::stray);
        }

        JobExplanation.PlacedAllocation placed = explain().placements().getLast();

        assertThat(placed.allocId()).isEqualTo("found");
        assertThat(placed.reasons().getFirst()).isEqualTo("It was found running there after a restore");
        assertThat(placed.ranking()).isNotEmpty();
    }

    private void require(String rule) {
        cluster.run(tx -> tx.put(
                new SubmitPolicy("rule", "", "submit-job", SubmitPolicy.EnforcementLevel.SOFT_MANDATORY, rule, 0, 0)));
    }

    private List<String> suggestions() {
        return explain().groups().getFirst().suggestions().stream()
                .map(PlacementSuggestion::text)
                .toList();
    }

    private void assertIs(Health health, ProblemKind... problems) {
        assertThat(explain().problems()).extracting(JobProblem::kind).containsExactly(problems);
        assertThat(explain().health()).isEqualTo(health);
    }

    private JobExplanation explain() {
        return new JobExplainer(
                        cluster.state(),
                        cluster.now(),
                        CallerPermissions.UNRESTRICTED,
                        false,
                        new SplittableRandom(1),
                        SimulationTimeBudget.UNLIMITED)
                .explain(SHOP, "");
    }
}
