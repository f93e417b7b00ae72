package dev.steppe.agent.api.stats;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static dev.steppe.agent.testing.TestAssignments.IDLE;
import static dev.steppe.agent.testing.TestAssignments.service;
import static dev.steppe.agent.testing.TestAssignments.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.GroupUsage;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.model.protocol.usage.UsageReport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UsageReporterTest {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final Duration LENGTH = Duration.ofMinutes(5);

    private final UsageWindows windows = new UsageWindows(List.of(), 0);
    private final Assignment allocation = service("", task(IDLE));

    @Test
    void anAgentPushesUseAndKillsAndOffersItsHistoryAgainAfterARestart(@TempDir Path directory) throws IOException {
        try (AgentTestHarness rig = new AgentTestHarness(directory)) {
            List<UsageReport> reports = rig.scheduler().usageReports();
            String id = rig.run(allocation, ClientStatus.RUNNING);
            until(
                    () -> reports,
                    all -> all.stream().anyMatch(it -> !it.windows().isEmpty()));
            assertThat(reports.getLast().present().get(id).memoryBytes()).isPositive();
            assertThat(rig.get(GroupUsage.ROUTE + "?namespace=default&job="
                            + allocation.job().id() + "&group="
                            + allocation.group().name()))
                    .startsWith("200")
                    .contains(id);

            rig.agent().bean(AllocationManager.class).require(id).task("main").emitEvent(TaskEvent.OUT_OF_MEMORY, "");
            until(() -> kills(reports), count -> count == 1);
            rig.leave();
            reports.clear();
            rig.start();

            until(() -> reports, all -> all.stream().anyMatch(it -> it.present().containsKey(id)));
            UsageReport first = reports.getFirst();
            assertThat(first.after()).isZero();
            assertThat(first.windows().getFirst().sequence()).isLessThanOrEqualTo(first.delivered());
            assertThat(first.windows())
                    .anyMatch(it -> it.usage().killedAtMb()
                            == allocation.grant().tasks().get("main").memoryMb());
            assertThat(kills(reports))
                    .as("the kill is offered again, but not counted again")
                    .isEqualTo(1);
        }
    }

    @Test
    void aNewLeaderIsSentTheWindowsOfTheLastHourAgain() {
        for (int seconds = 10; seconds <= 3 * 3600; seconds += 10) {
            sample(seconds);
            List<UsageReport.Window> sent = windows.report(START, Map.of()).windows();
            assertThat(sent).hasSizeLessThan(2);
            sent.forEach(it -> windows.acknowledge(new UsageReport.Reply(LENGTH, LENGTH, it.sequence())));
        }

        windows.acknowledge(new UsageReport.Reply(LENGTH, LENGTH, 0));

        assertThat(windows.report(START, Map.of()).windows())
                .hasSizeBetween(UsageReport.WINDOWS_PER_STORE + 1, 16)
                .allMatch(it -> it.usage().cpu().seconds() == LENGTH.toSeconds());
    }

    @Test
    void whileTheSchedulersAreAwayADayIsKept() {
        for (int seconds = 10; seconds <= 30 * 3600; seconds += 10) {
            sample(seconds);
        }

        assertThat(windows.closed()).hasSizeBetween(288, 289);
    }

    private void sample(int seconds) {
        Instant now = START.plusSeconds(seconds);
        windows.add(allocation, "main", START, UsagePeriod.ofSample(now.minusSeconds(10), now, 50, 100));
        windows.close(now, now);
    }

    private static int kills(List<UsageReport> reports) {
        return reports.stream()
                .flatMap(it -> it.windows().stream())
                .mapToInt(it -> it.usage().kills())
                .sum();
    }
}
