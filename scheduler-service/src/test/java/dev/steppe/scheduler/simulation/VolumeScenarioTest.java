package dev.steppe.scheduler.simulation;

import static dev.steppe.model.job.AccessMode.MULTI_NODE_MULTI_WRITER;
import static dev.steppe.model.job.AccessMode.SINGLE_NODE_WRITER;
import static dev.steppe.scheduler.simulation.SimulatedVolumes.volume;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.AccessMode;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Volume;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.fleet.drain.DrainNodeCommand;
import dev.steppe.scheduler.fleet.volume.claim.ClaimObstacles;
import dev.steppe.scheduler.insight.sandbox.SimulationTimeBudget;
import dev.steppe.scheduler.insight.whatif.WhatIfForecast;
import dev.steppe.scheduler.insight.whatif.WhatIfRequest;
import dev.steppe.scheduler.insight.whatif.WhatIfSimulator;
import dev.steppe.scheduler.scheduling.Plan;
import dev.steppe.scheduler.scheduling.PlanApplier;
import dev.steppe.scheduler.scheduling.Scheduler;
import dev.steppe.scheduler.scheduling.SchedulingResult;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.volume.StoredVolume;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim.ClaimPhase;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class VolumeScenarioTest extends SimulatedScenario {
    private static final String DISK = "'PluginID': 'disks', 'ExternalID': 'vol-1',";
    private static final String SHARE = "'Type': 'mount', 'Source': 'nas:/',";

    @BeforeEach
    void runPlugins() {
        cluster.equipWith(node -> SimulatedVolumes.withPlugins(node, true));
        List.of(1, 2, 3).forEach(number -> cluster.join("n" + number, "r" + number));
    }

    @Test
    void aJobWaitsForItsVolumeAndGoesWhereItsTopologyIs() {
        submit(using("shop", 1, csi("data", SINGLE_NODE_WRITER)));
        assertThat(failureOf("shop")).contains("the volume \"data\", which is not registered");

        cluster.run(volume("data", DISK + "'Topologies': [{'Segments': {'rack': 'r2'}}],", SINGLE_NODE_WRITER));

        assertThat(onlyLive().nodeId()).isEqualTo("n2");
        assertThat(cluster.volumes().attachments()).containsExactly(List.of("vol-1", "n2"));
    }

    @Test
    void aRequestMustMatchACapability() {
        cluster.run(volume("data", DISK, SINGLE_NODE_WRITER));
        submit(using("shop", 1, csi("data", MULTI_NODE_MULTI_WRITER)));
        assertThat(failureOf("shop")).contains("among the capabilities of volume");
    }

    @ParameterizedTest
    @CsvSource({
        "share, multi-node-single-writer, true, multi-node-single-writer, false, true",
        "share, multi-node-single-writer, true, multi-node-multi-writer, false, false",
        "share, multi-node-multi-writer, false, multi-node-single-writer, false, false",
        "share, multi-node-reader-only, false, multi-node-multi-writer, false, true",
        "share, single-node-writer, false, single-node-writer, true, true",
        "disk, single-node-writer, false, single-node-writer, true, false",
        "disk, single-node-multi-writer, false, single-node-multi-writer, false, true",
        "disk, single-node-multi-writer, false, multi-node-reader-only, false, false"
    })
    void aSecondJobGetsAVolumeOnlyIfTheModesOfBothAllowIt(
            String kind, String first, boolean firstReads, String second, boolean secondReads, boolean placed) {
        cluster.run(volume("data", kind.equals("disk") ? DISK : SHARE, AccessMode.values()));
        submit(using("shop", 1, new Volume("v", "csi", "data", firstReads, false, first, "", Map.of())));
        submit(using("other", 1, new Volume("v", "csi", "data", secondReads, false, second, "", Map.of())));

        assertThat(claims()).hasSize(placed ? 2 : 1).allMatch(it -> it.phase() == ClaimPhase.HELD);
    }

    @Test
    void ofTwoPlansForOneWriterTheApplierTakesOnlyTheFirst() {
        cluster.run(volume("data", SHARE, SINGLE_NODE_WRITER));
        List.of("a", "b")
                .forEach(id -> cluster.submit(RegisterJobCommand.of(
                        using(id, 1, csi("data", SINGLE_NODE_WRITER)).job())));
        List<Plan> plans = Stream.of("a", "b").map(id -> schedule(id).plan()).toList();

        assertThat(plans).allMatch(plan -> plan.placements().size() == 1);
        assertThat(plans.stream()
                        .map(plan -> cluster.submit(tx -> PlanApplier.apply(tx, plan))
                                .complete()))
                .containsExactly(true, false);
        assertThat(claims()).hasSize(1);
    }

    @Test
    void theAccessModeOfAnAgentsOwnHostVolumeBindsEveryJobThatUsesIt() {
        cluster.join(
                SampleData.node("n1").withHostVolumes(Map.of("static", new Node.HostVolume("static", "/srv", false))));
        submit(using("shop", 2, host("static", "single-node-single-writer", false)));
        submit(using("other", 1, host("static", "", false)));
        assertThat(live()).hasSize(1);
        assertThat(failureOf("other")).contains("room in the access mode");

        cluster.run(new StopJobCommand(SHOP, false, false, 0));

        assertThat(all(SampleData.key("other"))).hasSize(1);
    }

    @Test
    void stickyKeepsEachIndexWithItsOwnVolumeThroughAStopAndWaitsForItsNode() {
        List.of("n1", "n2", "n3")
                .forEach(node -> cluster.run(volume(
                        node,
                        "'Type': 'host', 'Name': 'local', 'NodeID': '%s',".formatted(node),
                        AccessMode.SINGLE_NODE_MULTI_WRITER)));
        TestJobSpec spec = using("shop", 2, host("local", "", true));
        submit(spec);
        List<String> nodes = live().stream().map(Allocation::nodeId).toList();
        assertThat(nodes).hasSize(2).doesNotHaveDuplicates();

        cluster.run(new StopJobCommand(SHOP, false, false, 0));
        cutOff(nodes.getFirst());
        submit(spec);
        assertThat(List.of(onlyLive().index(), onlyLive().nodeId())).isEqualTo(List.of(1, nodes.getLast()));

        reconnect(nodes.getFirst());
        assertThat(live().stream().map(Allocation::nodeId)).isEqualTo(nodes);
    }

    @Test
    void aNodeTakesNoMoreVolumesThanItsPlugInCanAttach() {
        cluster.equipWith(node -> node.withCsiPlugins(SimulatedVolumes.withPlugins(node, true).csiPlugins().stream()
                .map(it -> it.withMaxVolumes(1))
                .toList()));
        List.of(1, 2, 3).forEach(number -> cluster.join("n" + number, "r1"));
        List.of(0, 1, 2, 3)
                .forEach(index -> cluster.run(
                        volume("data[" + index + "]", DISK.replace("vol-1", "vol-" + index), SINGLE_NODE_WRITER)));

        submit(using("shop", 4, new Volume("v", "csi", "data", false, true, "single-node-writer", "", Map.of())));

        assertThat(live().stream().map(Allocation::nodeId)).containsExactlyInAnyOrder("n1", "n2", "n3");
        assertThat(failureOf("shop")).contains("room for another volume");
    }

    @Test
    void aLostNodeIsCutOffByTheControllerBeforeTheVolumeMoves() {
        cluster.run(volume("data", DISK, SINGLE_NODE_WRITER));
        submit(using("shop", 1, csi("data", SINGLE_NODE_WRITER)));
        String lost = onlyLive().nodeId();
        cluster.volumes().failWhen(() -> true);
        cutOff(lost);
        assertThat(claims())
                .extracting(VolumeClaim::phase)
                .containsExactlyInAnyOrder(ClaimPhase.DETACHING, ClaimPhase.RESERVED);

        cluster.volumes().failWhen(() -> false);
        cluster.volumes().makeDelayedCalls();
        cluster.pass(A_WHILE);

        assertThat(onlyLive().status()).isEqualTo(ClientStatus.RUNNING);
        assertThat(cluster.volumes().attachments())
                .containsExactly(List.of("vol-1", onlyLive().nodeId()));
    }

    @Test
    void aShareStaysWithALostNodeThroughTimeAndARestoreUntilThatNodeReturns() {
        cluster.run(volume("data", SHARE, SINGLE_NODE_WRITER));
        SimulatedCluster.Backup beforeTheJob = cluster.backUp();
        TestJobSpec spec = using("shop", 1, csi("data", SINGLE_NODE_WRITER));
        submit(spec);
        String lost = onlyLive().nodeId();
        cutOff(lost);
        cluster.restore(beforeTheJob);
        establish(spec);
        cluster.collectGarbage();
        cluster.pass(A_WHILE);

        assertThat(onlyLive().status()).isEqualTo(ClientStatus.PENDING);
        assertThat(ClaimObstacles.ofAllocation(cluster.state(), onlyLive().id()))
                .get()
                .asString()
                .endsWith("steppe volume detach data " + lost);

        reconnect(lost);
        cluster.pass(A_WHILE);
        assertThat(onlyLive().status()).isEqualTo(ClientStatus.RUNNING);
        assertThat(claims()).hasSize(1);
    }

    @Test
    void afterTheJournalIsLostTheNodesBringTheirClaimsBack() {
        cluster.run(volume("data", DISK, SINGLE_NODE_WRITER));
        submit(using("shop", 1, csi("data", SINGLE_NODE_WRITER)));
        String holder = onlyLive().id();
        cluster.loseJournal();
        cluster.pass(A_WHILE);
        cluster.run(volume("data", DISK, SINGLE_NODE_WRITER));
        submit(using("rival", 1, csi("data", SINGLE_NODE_WRITER)));

        assertThat(claims()).extracting(VolumeClaim::allocationId).containsExactly(holder);
        assertThat(failureOf("rival")).contains("room in the access mode");
    }

    @ParameterizedTest
    @ValueSource(ints = {3600, -1})
    void aDrainStopsPlugInsLastEvenAtItsDeadline(int deadlineSeconds) {
        JobKey plugin = SampleData.key("plugin");
        submit(TestJobSpec.system("plugin")
                .task(task -> task.withCsiPluginConfig(Map.of("ID", "disks", "Type", "monolith"))));
        cluster.run(volume("data", DISK, SINGLE_NODE_WRITER));
        establish(using("shop", 1, csi("data", SINGLE_NODE_WRITER)));
        Allocation first = onlyLive();
        Supplier<Boolean> pluginRuns = () ->
                all(plugin).stream().anyMatch(it -> it.live() && it.nodeId().equals(first.nodeId()));
        cluster.volumes().failWhen(() -> true);

        cluster.run(new DrainNodeCommand(
                first.nodeId(),
                new DrainNodeCommand.Spec(Duration.ofSeconds(deadlineSeconds), false),
                false,
                Map.of()));
        cluster.pass(Duration.ofSeconds(30));
        assertThat(current(first).status()).isEqualTo(ClientStatus.COMPLETE);
        assertThat(pluginRuns.get()).isTrue();

        cluster.volumes().failWhen(() -> false);
        cluster.pass(Duration.ofSeconds(30));
        assertThat(pluginRuns.get()).isFalse();
        assertThat(cluster.state().nodes().draining()).isEmpty();
    }

    @Test
    void oneStorageCannotBeRegisteredTwiceNorChangedUnderItsUsers() {
        cluster.run(volume("data", DISK + "'Secrets': {'key': 'hush'},", SINGLE_NODE_WRITER));
        submit(using("shop", 1, csi("data", SINGLE_NODE_WRITER)));
        StoredVolume stored = cluster.state().volumes().require("default", "data");

        assertThat(Json.MAPPER.writeValueAsString(stored)).doesNotContain("hush");
        assertThat(SimulatedVolumes.SECRETS.open(stored).secrets()).containsEntry("key", "hush");
        assertThatThrownBy(() -> cluster.run(volume("again", DISK, SINGLE_NODE_WRITER)))
                .hasMessageContaining("the same storage");
        assertThatThrownBy(() -> cluster.run(volume("data", DISK, MULTI_NODE_MULTI_WRITER)))
                .hasMessageContaining("a capability that is in use");
        assertThatThrownBy(() -> cluster.run(volume("data", SHARE, SINGLE_NODE_WRITER)))
                .hasMessageContaining("Type: cannot be changed");
    }

    @Test
    void whatIfKnowsWhereAVolumeCanGoAndWhenItWouldNeedAnOperator() {
        cluster.run(volume("data", SHARE, SINGLE_NODE_WRITER));
        cluster.run(volume("pinned", "'Type': 'host', 'Name': 'local', 'NodeID': 'n1',", SINGLE_NODE_WRITER));
        establish(using("local", 1, host("local", "", false)));
        establish(using("shop", 1, csi("data", SINGLE_NODE_WRITER)));
        assertThat(onlyLive().nodeId()).isEqualTo("n1");

        WhatIfForecast drained = whatIf("Drain");
        assertThat(drained.noRoom()).extracting(WhatIfForecast.Shortage::jobId).containsExactly("local");
        assertThat(drained.moved()).singleElement().matches(it -> !it.reason().contains("volume detach"));
        assertThat(whatIf("Lose").moved())
                .singleElement()
                .matches(it -> it.reason().contains("volume detach"));
    }

    private WhatIfForecast whatIf(String change) {
        JsonNode question = Json.MAPPER.readTree("{\"%s\": {\"NodeIDs\": [\"n1\"]}}".formatted(change));
        return new WhatIfSimulator(cluster.state(), cluster.now(), "global", CallerPermissions.UNRESTRICTED)
                .answer(
                        JsonInput.read(Json.bytes(question), WhatIfRequest.class),
                        new SplittableRandom(1),
                        SimulationTimeBudget.UNLIMITED);
    }

    private List<VolumeClaim> claims() {
        return List.copyOf(cluster.state().volumes().claims().all());
    }

    private SchedulingResult schedule(String jobId) {
        Job job = cluster.state().jobs().require(SampleData.key(jobId));
        return Scheduler.schedule(
                cluster.state(),
                Evaluation.of("e-" + jobId, job, Trigger.JOB_REGISTER),
                cluster.now(),
                jobId.hashCode());
    }

    private String failureOf(String jobId) {
        return schedule(jobId).failures().toString();
    }

    private static TestJobSpec using(String id, int count, Volume request) {
        return TestJobSpec.service(id, count).group(group -> group.withVolumes(Map.of("v", request)));
    }

    private static Volume csi(String source, AccessMode mode) {
        return new Volume("v", "csi", source, false, false, mode.spelling(), Volume.FILE_SYSTEM, Map.of());
    }

    private static Volume host(String source, String mode, boolean sticky) {
        return new Volume("v", "host", source, false, false, mode, "", Map.of(), sticky);
    }
}
