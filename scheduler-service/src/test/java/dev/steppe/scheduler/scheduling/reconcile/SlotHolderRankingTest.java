package dev.steppe.scheduler.scheduling.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.job.Job;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.JobVersionWriter;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SlotHolderRankingTest {
    @Test
    void anOriginalThatRestartedLatelyHasNotRunTheLongest() {
        InMemoryStateWriter writer = new InMemoryStateWriter();
        Job job = SampleData.job(
                "shop", 1, "", "'Disconnect': {'LostAfter': 60000000000, 'Reconcile': 'longest_running'},");
        writer.change(tx -> JobVersionWriter.submit(tx, job));
        Allocation any = SampleData.allocation(writer.state(), "shop", 0, "a");
        Allocation original =
                started(any, "original", 1, 200).withLineage(any.lineage().withGraceEnds(Instant.MAX));
        Allocation replacement = started(any, "replacement", 2, 100);

        assertThat(SlotHolderRanking.best(job.taskGroups().getFirst(), List.of(original, replacement)))
                .contains(replacement);
    }

    private static Allocation started(Allocation any, String id, long createIndex, long second) {
        TaskState task = TaskState.NEW.withStartedAt(Instant.ofEpochSecond(second));
        return any.withId(id)
                .withCreateIndex(createIndex)
                .withReport(any.report().withStatus(ClientStatus.RUNNING).withTaskStates(Map.of("main", task)));
    }
}
