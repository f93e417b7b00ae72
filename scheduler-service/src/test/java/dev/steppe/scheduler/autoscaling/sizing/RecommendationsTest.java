package dev.steppe.scheduler.autoscaling.sizing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Problems;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Resources;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.model.protocol.usage.UsageReport;
import dev.steppe.model.scaling.ScalingRequest;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.schema.usage.Recommendation;
import dev.steppe.scheduler.store.schema.usage.SizedResource;
import dev.steppe.scheduler.store.schema.usage.StoredUsageHistory;
import dev.steppe.scheduler.store.schema.usage.TaskKey;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.testing.TestLeader;
import dev.steppe.scheduler.workload.scaling.ScaleJobCommand;
import dev.steppe.scheduler.workload.usage.PresentUsage;
import dev.steppe.scheduler.workload.usage.UnstoredUsageHistory;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** From agents' reports to stored history and recommendations, and on to a resized job. */
class RecommendationsTest {
    private static final UsageSettings SETTINGS = UsageSettings.DEFAULTS;
    private static final JobKey SHOP = SampleData.key("shop");
    private static final TaskKey MAIN = new TaskKey(SHOP, "web", "main");
    private static final String LARGE = "resources {; cpu = 120; memory = 8000; memory_max = 8000; };";

    private final TestLeader cluster = new TestLeader();
    private final UnstoredUsageHistory unstored = new UnstoredUsageHistory(SETTINGS);
    private final UsageHistoryWatcher watcher =
            new UsageHistoryWatcher(unstored, new PresentUsage(SETTINGS, cluster.writer), SETTINGS, cluster::state);
    private final List<UsageReport.Window> sent = new ArrayList<>();
    private Allocation measured;

    @BeforeEach
    void runShop() {
        IntStream.rangeClosed(1, 4).forEach(n -> cluster.join(SampleData.node("node-" + n)));
        run("shop", "update { max_parallel = 0 }", LARGE + "scaling 'mem' {; min = 64; max = 9000; }");
    }

    @Test
    void aNewLeaderGetsWhatTheOldOneHadNotStoredAndNothingTwice() {
        use(18, 100);
        assertThat(seconds(StoredUsageHistory.of(cluster.state(), MAIN))).isEqualTo(13 * 300);
        assertThat(seconds(history())).isEqualTo(18 * 300);

        unstored.begin(cluster.state());
        assertThat(push(17, 17, sent.subList(17, 18))).as("a gap is not taken").isZero();
        assertThat(push(0, 18, sent)).isEqualTo(18);
        assertThat(push(0, 18, sent)).isEqualTo(18);

        assertThat(seconds(history())).isEqualTo(18 * 300);
    }

    @Test
    void historyOutlivesItsAllocationsButNotAPurgeOrAWeek() {
        use(26 * 12, 100);
        cluster.writer.change(tx -> cluster.live("shop").forEach(tx::delete));
        assertThat(open())
                .singleElement()
                .satisfies(it -> assertThat(List.of(it.current(), it.value())).containsExactly(8000, 120));

        cluster.writer.advance(Duration.ofDays(8));
        cluster.act(watcher);
        cluster.writer.advance(Duration.ofDays(8));
        cluster.act(watcher);
        assertThat(StoredUsageHistory.ofJob(cluster.state(), SHOP)).isEmpty();
        assertThat(open()).isEmpty();

        run("shop", "", LARGE);
        use(18, 100);
        cluster.writer.change(tx -> JobVersionWriter.purge(tx, SHOP));
        cluster.register(TaskSizerTest.job("shop", "", LARGE));
        use(18, 100);
        assertThat(history().days()).isEmpty();
    }

    @Test
    void aNodeSpeaksOnlyForItsOwnTasksAndByTheLeadersClock() {
        Instant slow = cluster.writer.instant().minus(Duration.ofDays(30));
        UsagePeriod usage = UsagePeriod.ofSample(slow.minusSeconds(10), slow, 1, 1);
        UsageReport report = new UsageReport(
                slow,
                Map.of(),
                0,
                0,
                List.of(
                        new UsageReport.Window(1, measured.id(), "main", usage),
                        new UsageReport.Window(2, measured.id(), "other", usage)));

        unstored.record(cluster.state(), "another-node", report, cluster.writer.instant());
        assertThat(unstored.due(Instant.MAX)).isEmpty();
        unstored.record(cluster.state(), measured.nodeId(), report, cluster.writer.instant());

        assertThat(unstored.due(Instant.MAX)).containsExactly(MAIN);
        assertThat(history().total().orElseThrow().end()).isEqualTo(cluster.writer.instant());
    }

    @Test
    void nothingIsStoredBelowFeatureVersionTwo() {
        cluster.writer.change(tx -> tx.put(new FeatureVersionRow(1, 0)));

        use(30, 100);

        assertThat(cluster.writer.refusedForVersion()).isEmpty();
        assertThat(StoredUsageHistory.ofJob(cluster.state(), SHOP)).isEmpty();
        assertThat(seconds(history())).isEqualTo(30 * 300);
    }

    @Test
    void aKillIsAnsweredAtOnceAndResizingIsGuardedAndBounded() {
        Instant now = cluster.writer.instant();
        push(0, 0, List.of(new UsageReport.Window(1, measured.id(), "main", UsagePeriod.ofKill(now, 8000))));
        cluster.act(watcher);
        assertThat(open()).singleElement().satisfies(it -> assertThat(it.meta()).containsEntry("kills", 1));
        long index = job().jobModifyIndex();
        cluster.writer.run(new ScaleJobCommand(
                SHOP, new ScalingRequest(3, Map.of("Group", "web"), "", false, Map.of(), false, 0)));

        assertThatThrownBy(() -> resize(9000, index)).hasMessageContaining("conflicting job modify index");
        assertThatThrownBy(() -> resize(9001, job().jobModifyIndex()))
                .hasMessageContaining("above its maximum of 9000 MB");
        resize(open().getFirst().value(), job().jobModifyIndex());

        Resources resources = MAIN.in(job()).orElseThrow().resources();
        assertThat(List.of(job().taskGroups().getFirst().count(), resources.memoryMb(), resources.memoryMaxMb()))
                .containsExactly(3, 9000, 9000);
        assertThat(open()).isEmpty();
    }

    @Test
    void aDismissedRecommendationReturnsOnlyWithAnotherValue() {
        use(26 * 12, 100);
        cluster.writer.change(tx -> tx.put(open().getFirst().withDismissed(true)));

        use(14, 105);
        assertThat(open()).isEmpty();
        use(14, 200);
        assertThat(open()).extracting(Recommendation::value).containsExactly(240);
    }

    @Test
    void oneFromOutsideIsNotOverwrittenAndFollowsTheJobUnlessItEnforcesItsVersion() {
        submit("'Resource': 'MemoryMB', 'Value': 512");
        submit("'Resource': 'CPU', 'Value': 512, 'EnforceVersion': true");
        assertThatThrownBy(() -> submit("'Resource': 'MemoryMB', 'Value': 32"))
                .hasMessageContaining("below its minimum of 64 MB");
        assertThatThrownBy(() -> submit("'Resource': 'Disk', 'Value': 32")).hasMessageContaining("MemoryMB");
        use(26 * 12, 100);
        assertThat(open()).extracting(Recommendation::value).containsExactly(512, 512);

        resize(1000, job().jobModifyIndex());

        assertThat(open())
                .singleElement()
                .satisfies(it -> assertThat(List.of(it.current(), it.value())).containsExactly(1000, 512));
    }

    @Test
    void aChildsUseCountsForItsParent() {
        Job parent = TaskSizerTest.job("report", "type = 'batch'; parameterized {}", "");
        cluster.register(parent);
        cluster.writer.change(tx -> {
            JobVersionWriter.submit(
                    tx, parent.withId("report/1").withParentId("report").withDispatched(true));
            measured = tx.put(SampleData.allocation(tx, "report/1", 0, "node-1"));
        });

        use(26 * 12, 100);

        assertThat(Recommendation.ofJob(cluster.state(), parent.key()))
                .extracting(Recommendation::value)
                .containsExactly(120, 120);
    }

    @Test
    void theFreedNodesAreCountedAndAPlanOfTheOldSizeIsWarnedOf() {
        use(26 * 12, 2500);
        List<SizeProposal> proposals = new TaskSizer(SETTINGS.minHistory()).propose(job(), _ -> history());

        assertThat(FreedCapacity.of(cluster.state(), job(), proposals, true))
                .isEqualTo(new FreedCapacity(0, 20_000, 2, List.of("node-3", "node-4")));
        assertThat(FreedCapacity.of(cluster.state(), job(), proposals, false).nodeNames())
                .isEmpty();
        assertThat(warnings(job())).contains("MemoryMB: 3000 MB is recommended in the place of 8000 MB");
        assertThat(warnings(TaskSizerTest.job("shop", "", LARGE)))
                .as("without a scaling block")
                .isEmpty();
        assertThat(warnings(TaskSizerTest.job("other", "", "scaling 'cpu' {; policy { cooldown = '1m' }; }")))
                .contains("no effect: cooldown");
    }

    @Test
    void aMultiRegionJobIsNotResizedInOneRegion() {
        Job everywhere = TaskSizerTest.job("shop", "multiregion {; region 'global' {}; region 'east' {}; }", LARGE);
        cluster.writer.change(tx -> JobVersionWriter.submit(tx, everywhere));

        assertThatThrownBy(() -> resize(500, job().jobModifyIndex())).hasMessageContaining("change its file");
    }

    private String warnings(Job job) {
        Problems problems = new Problems();
        SizingAdmissionCheck check = new SizingAdmissionCheck(SETTINGS);
        check.check(job, problems);
        check.check(cluster.state(), job, problems);
        return problems.warningText();
    }

    private void run(String id, String inJob, String inTask) {
        cluster.register(TaskSizerTest.job(id, inJob, inTask));
        cluster.work();
        measured = cluster.live(id).getFirst();
    }

    /** So many windows of five minutes, at 95 MHz, with the watcher acting after each. */
    private void use(int windows, int memoryMb) {
        for (int step = 0; step < windows; step++) {
            Instant from = cluster.writer.instant();
            cluster.writer.advance(SETTINGS.windowLength());
            UsagePeriod usage =
                    UsagePeriod.ofSample(from, cluster.writer.instant().minusMillis(1), 95, memoryMb);
            sent.add(new UsageReport.Window(sent.size() + 1, measured.id(), "main", usage));
            push(0, sent.size() - 1, List.of(sent.getLast()));
            cluster.act(watcher);
        }
    }

    private long push(long after, long delivered, List<UsageReport.Window> windows) {
        Instant now = cluster.writer.instant();
        return unstored.record(
                cluster.state(), measured.nodeId(), new UsageReport(now, Map.of(), after, delivered, windows), now);
    }

    private void resize(int memoryMb, long index) {
        var size = new ResizeJobCommand.NewSize("web", "main", SizedResource.MEMORY, memoryMb);
        cluster.writer.run(new ResizeJobCommand(SHOP, List.of(size), new IndexCheck(true, index), (_, _, _) -> {}, ""));
    }

    private void submit(String fields) {
        String body = "{'JobID': 'shop', 'Group': 'web', 'Task': 'main', " + fields + "}";
        cluster.writer.run(SubmitRecommendationCommand.read(Json.MAPPER.readTree(body.replace('\'', '"')), "default"));
    }

    private Job job() {
        return cluster.state().jobs().require(SHOP);
    }

    private UsageHistory history() {
        return unstored.ofJob(cluster::state, job(), cluster.writer.instant()).apply(MAIN);
    }

    private List<Recommendation> open() {
        return Recommendation.ofJob(cluster.state(), SHOP).stream()
                .filter(it -> !it.dismissed())
                .toList();
    }

    private static long seconds(UsageHistory history) {
        return history.total().orElseThrow().cpu().seconds();
    }
}
