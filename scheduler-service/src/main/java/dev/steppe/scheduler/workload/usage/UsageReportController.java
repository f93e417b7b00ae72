package dev.steppe.scheduler.workload.usage;

import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.usage.UsageReport;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.InstantSource;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Takes an agent's usage report, on the leader. It writes nothing to the journal. */
@RestController
final class UsageReportController {
    private final StateReplica replica;
    private final PresentUsage present;
    private final UnstoredUsageHistory history;
    private final UsageSettings settings;
    private final InstantSource clock;

    UsageReportController(
            StateReplica replica,
            PresentUsage present,
            UnstoredUsageHistory history,
            UsageSettings settings,
            InstantSource clock) {
        this.replica = replica;
        this.present = present;
        this.history = history;
        this.settings = settings;
        this.clock = clock;
    }

    @PostMapping("/internal/v1/node/{id}/usage")
    UsageReport.Reply report(@PathVariable String id, @RequestBody UsageReport report) {
        if (report.windows().size() > UsageReport.MAX_WINDOWS
                || !report.windows().stream().allMatch(window -> window.usage().isWellFormed())) {
            throw Refusal.invalid(
                    "a usage report may hold at most " + UsageReport.MAX_WINDOWS + " windows, each well formed");
        }
        ClusterState state = replica.state();
        return new UsageReport.Reply(
                present.record(state, id, report.present()),
                settings.windowLength(),
                history.record(state, id, report, clock.instant()));
    }
}
