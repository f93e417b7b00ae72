package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.model.Container;
import com.github.dockerjava.api.model.ContainerMount;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.driver.OrphanedTaskReaper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Removes containers that this agent has no record of. Several agents may share an engine, so a container counts as
 * this agent's only if it uses this agent's directories.
 */
@Component
final class OrphanedContainerReaper implements OrphanedTaskReaper {
    private static final Logger log = LoggerFactory.getLogger(OrphanedContainerReaper.class);
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(10);
    private static final Pattern RUN_ID = Pattern.compile("[^-]+-\\p{XDigit}{16}$");

    private final List<DockerEngineClient> yetToSearch;
    private final Path allocationsDirectory;

    OrphanedContainerReaper(ContainerEngines engines, AgentDataDirectory directory) {
        this.yetToSearch = new CopyOnWriteArrayList<>(
                engines.all().stream().map(ContainerEngine::client).toList());
        this.allocationsDirectory = directory.allocations();
    }

    @Override
    public boolean reap(KnownIds known) throws InterruptedException {
        for (DockerEngineClient engine : List.copyOf(yetToSearch)) {
            if (reap(engine, known)) {
                yetToSearch.remove(engine);
            }
        }
        return yetToSearch.isEmpty();
    }

    private boolean reap(DockerEngineClient engine, KnownIds known) throws InterruptedException {
        if (!engine.isPresent()) {
            return false;
        }
        List<Container> containers;
        try {
            containers = engine.call(
                    LIST_TIMEOUT,
                    docker -> docker.listContainersCmd()
                            .withShowAll(true)
                            .withLabelFilter(List.of(ContainerLabels.ALLOCATION))
                            .exec());
        } catch (IOException e) {
            log.debug("Cannot list containers: {}", e.getMessage());
            return false;
        }
        List<Container> orphans = containers.stream()
                .filter(container -> isTask(container) && mountsOurFiles(container) && !isKnownRun(container, known))
                .toList();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            orphans.forEach(container -> executor.execute(() -> stop(engine, container)));
        }
        // A group's pause container mounts nothing, so it is recognised by its allocation.
        Set<String> ownAllocationIds =
                orphans.stream().map(OrphanedContainerReaper::allocationOf).collect(Collectors.toSet());
        containers.stream()
                .filter(container -> !isTask(container) && !known.allocation().test(allocationOf(container)))
                .filter(container -> allocationOf(container).isEmpty()
                        || ownAllocationIds.contains(allocationOf(container))
                        || Files.exists(allocationsDirectory.resolve(allocationOf(container))))
                .forEach(container -> engine.removeEventually(container.getId()));
        return true;
    }

    private static void stop(DockerEngineClient engine, Container container) {
        log.warn("Ending a container of allocation {}, whose run this agent has no record of", allocationOf(container));
        try {
            engine.call(docker -> docker.stopContainerCmd(container.getId())
                    .withTimeout((int) KILL_TIMEOUT.toSeconds())
                    .exec());
        } catch (IOException e) {
            log.debug("Cannot stop container {}: {}", container.getId(), e.getMessage());
        }
        engine.removeEventually(container.getId());
    }

    private boolean mountsOurFiles(Container container) {
        Path own = allocationsDirectory.resolve(allocationOf(container));
        return Stream.ofNullable(container.getMounts())
                .flatMap(List::stream)
                .map(ContainerMount::getSource)
                .anyMatch(source -> source != null && Path.of(source).startsWith(own));
    }

    private static boolean isKnownRun(Container container, KnownIds known) {
        return Stream.of(container.getNames())
                .flatMap(name -> RUN_ID.matcher(name).results())
                .anyMatch(runId -> known.run().test(runId.group()));
    }

    private static boolean isTask(Container container) {
        return container.getLabels().containsKey(ContainerLabels.TASK);
    }

    private static String allocationOf(Container container) {
        return requireNonNull(container.getLabels().get(ContainerLabels.ALLOCATION));
    }
}
