package dev.steppe.agent.runtime.allocation;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.node.DriverRegistry;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.spi.hook.GroupHook;
import dev.steppe.agent.spi.hook.GroupHookFactory;
import dev.steppe.agent.spi.hook.TaskHookFactory;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.kit.RunningService;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

class ShutdownDuringSetUpTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 30})
    void theSetUpEndsBeforeItIsUndone(int graceSeconds, @TempDir Path home) throws IOException {
        List<String> calls = new CopyOnWriteArrayList<>();
        GroupHook slow = new GroupHook() {
            @Override
            public void beforeStart() throws InterruptedException {
                calls.add("begun");
                try {
                    new CountDownLatch(1).await();
                } finally {
                    calls.add("ended");
                }
            }

            @Override
            public void afterStop() {
                calls.add("undone");
            }
        };
        Assignment assignment = TestAssignments.service("", TestAssignments.task(TestAssignments.IDLE));
        try (AgentTestHarness rig = new AgentTestHarness(home);
                AllocationManager manager = managerWith(_ -> Optional.of(slow), rig.agent())) {
            manager.apply(List.of(), List.of(), List.of(assignment));
            until(() -> calls, made -> !made.isEmpty());

            manager.suspend(Duration.ofSeconds(graceSeconds));

            assertThat(calls).containsExactly("begun", "ended", "undone");
            assertThat(manager.reports().get(assignment.id()).status()).isEqualTo(ClientStatus.PENDING);
        }
    }

    private static AllocationManager managerWith(GroupHookFactory hook, RunningService agent) {
        StaticListableBeanFactory hooks = new StaticListableBeanFactory(Map.of("hook", hook));
        return new AllocationManager(
                agent.bean(AllocationSettings.class),
                agent.bean(LocalNodeDescription.class),
                agent.bean(AgentStore.class),
                agent.bean(AllocationStatusReporter.class),
                agent.bean(AgentDataDirectory.class),
                agent.bean(DriverRegistry.class),
                hooks.getBeanProvider(GroupHookFactory.class),
                hooks.getBeanProvider(TaskHookFactory.class));
    }
}
