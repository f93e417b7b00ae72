package dev.steppe.scheduler.insight.event;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.job.JobDependency;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.simulation.SimulatedScenario;
import dev.steppe.scheduler.simulation.TestJobSpec;
import dev.steppe.scheduler.store.state.StateCommit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClusterEventsOfCommitTest extends SimulatedScenario {
    @Test
    void aRetainedCommitTellsWhatTheWholeStateWould() {
        List<StateCommit> commits = new ArrayList<>();
        cluster.listen(commits::add);
        TestJobSpec shop = TestJobSpec.service("shop", 2).rolling(1);
        establish(shop);
        crash(live().getFirst());
        cutOff("n1");
        establish(TestJobSpec.service("db", 3).job(job -> job.mapGroups(group -> group.withUpdate(null))));
        establish(TestJobSpec.batch("migrate", 2).behaving(TestJobSpec.Behaviour.ENDLESS));
        establish(shop.labelled("new")
                .job(job -> job.withDependsOn(List.of(
                        new JobDependency("db", JobDependency.Status.HEALTHY),
                        new JobDependency("migrate", JobDependency.Status.COMPLETE)))));

        List<String> told = new ArrayList<>();
        for (StateCommit commit : commits) {
            ClusterEventsOfCommit retained = new ClusterEventsOfCommit(commit);
            for (EventTopic topic : EventTopic.values()) {
                List<String> whole = json(topic.eventsIn(commit));
                assertThat(json(retained.of(topic).stream().map(ClusterEventsOfCommit.SharedEvent::event)))
                        .isEqualTo(whole);
                told.addAll(whole);
            }
        }
        assertThat(String.join("", told)).contains("AllocationUpdated", "JobWaiting", "it has not finished");
    }

    private static List<String> json(Stream<ClusterEvent> events) {
        return events.map(event -> Json.MAPPER.writeValueAsString(event.at(1))).toList();
    }
}
