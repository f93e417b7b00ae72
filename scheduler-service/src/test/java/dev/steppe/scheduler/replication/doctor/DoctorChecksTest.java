package dev.steppe.scheduler.replication.doctor;

import static dev.steppe.model.protocol.doctor.Finding.Severity.OK;
import static dev.steppe.model.protocol.doctor.Finding.Severity.PROBLEM;
import static dev.steppe.model.protocol.doctor.Finding.Severity.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.monitoring.DataDiskGauge;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.doctor.Finding;
import dev.steppe.scheduler.store.journal.JournalRedundancy;
import dev.steppe.scheduler.store.journal.RedundantGroup;
import dev.steppe.scheduler.testing.SampleData;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

class DoctorChecksTest {
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

    @Test
    void sentinelsOwnDefaultsAreToldWithTheOutageThatTheyAllow() {
        assertThat(ControlPlaneChecks.redundancy(
                        new JournalRedundancy(List.of(), Duration.ofSeconds(30), Duration.ofSeconds(180))))
                .singleElement()
                .satisfies(it -> {
                    assertThat(it.severity()).isEqualTo(WARNING);
                    assertThat(it.summary()).contains("390 s");
                    assertThat(it.fix()).contains("SENTINEL SET");
                });
    }

    @ParameterizedTest
    @EnumSource
    void aLostMemberIsAProblemAndHavingNoSpareAWarning(RedundantGroup.Kind kind) {
        JournalRedundancy groups = new JournalRedundancy(
                List.of(
                        new RedundantGroup(kind, 3, 3, 2, List.of()),
                        new RedundantGroup(kind, 1, 1, 1, List.of()),
                        new RedundantGroup(kind, 5, 4, 3, List.of("b:1"))),
                Duration.ZERO,
                Duration.ZERO);

        List<Finding> findings = ControlPlaneChecks.redundancy(groups).toList();

        assertThat(findings).extracting(Finding::severity).containsExactly(OK, WARNING, PROBLEM);
        assertThat(findings.getLast().summary()).contains("4 of 5", "lost: b:1", "1 may fail");
    }

    @Test
    void aSlowAnswerIsNotSkewButAWrongClockIs() {
        assertThat(machine(NOW.plusSeconds(9), 0, 0).getFirst().severity()).isEqualTo(OK);
        assertThat(machine(NOW.plusSeconds(15), 0, 0).getFirst().summary()).contains("5 s ahead of");
        assertThat(machine(NOW.minusSeconds(90), 0, 0).getFirst().severity()).isEqualTo(PROBLEM);
    }

    @Test
    void aCertificateAndADiskAreToldBeforeTheyRunOut() {
        assertThat(machine(NOW, 90, 9_000)).extracting(Finding::severity).containsExactly(OK, OK, OK);
        assertThat(machine(NOW, 20, 1_000)).extracting(Finding::severity).containsExactly(OK, WARNING, WARNING);
        assertThat(machine(NOW, -1, 10)).extracting(Finding::severity).containsExactly(OK, PROBLEM, PROBLEM);
    }

    @Test
    void aDriverThatIsNotInstalledIsAFaultOnlyIfThereIsNoOther() {
        Node.Driver absent = new Node.Driver(false, false, "not found", Map.of());
        Node.Driver broken = new Node.Driver(true, false, "does not answer", Map.of());

        assertThat(node(Map.of("exec", Node.Driver.HEALTHY, "docker", absent)).isOk())
                .isTrue();
        assertThat(node(Map.of("exec", Node.Driver.HEALTHY, "docker", broken)).summary())
                .contains("docker: does not answer");
        assertThat(node(Map.of("docker", absent)).summary()).contains("no working driver", "not found");
    }

    @Test
    void aLargeFleetGivesAShortAnswerWithTheWorstFirst() {
        List<Finding> findings = new ArrayList<>(Collections.nCopies(1_000, Finding.ok("clocks", "agrees")));
        findings.addAll(Collections.nCopies(99, Finding.warning("disk", "low", "free some")));
        findings.add(Finding.problem("disk", "full", "free some"));

        List<Finding> shown = DoctorController.summarize(findings);

        assertThat(shown).hasSize(22).allMatch(it -> it.isOk() == it.fix().isEmpty());
        assertThat(shown.get(1).summary()).isEqualTo("full");
        assertThat(shown.getLast().summary()).startsWith("80 more");
    }

    private static Finding node(Map<String, Node.Driver> drivers) {
        return NodeChecks.of(List.of(SampleData.node("n1").withDrivers(drivers)))
                .toList()
                .getLast();
    }

    /** A machine that took ten seconds to answer. */
    private static List<Finding> machine(Instant clock, int certificateDays, long freeMib) {
        JsonNode metrics = Json.MAPPER.valueToTree(Map.of(
                "Timestamp",
                clock,
                "Gauges",
                List.of(
                        Map.of("Name", ServiceTlsContext.EXPIRY_GAUGE, "Value", (double)
                                NOW.plus(Duration.ofDays(certificateDays)).getEpochSecond()),
                        Map.of("Name", DataDiskGauge.NAME, "Value", (double) (freeMib << 20)))));
        return MachineProbe.judge("n1", metrics, NOW, NOW.plusSeconds(10));
    }
}
