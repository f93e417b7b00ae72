package dev.steppe.agent.driver.docker;

import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.agent.driver.docker.engine.PodmanSettings;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.Task;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The node's engines: Docker, and each Podman service. One that is not there costs no more than its name. */
@Component
public final class ContainerEngines implements AutoCloseable {
    public static final String PODMAN = "podman";

    private final ContainerEngine docker;
    private final Map<String, ContainerEngine> podmanBySocket = new TreeMap<>();

    ContainerEngines(
            DockerEngineClient client, DockerImageManager images, DockerSettings settings, PodmanSettings podman) {
        this.docker = ContainerEngine.of(client, images, settings);
        DockerSettings shared = podman.asDocker();
        podman.endpoints().forEach((socket, endpoint) -> {
            DockerEngineClient service = new DockerEngineClient(PODMAN, endpoint);
            podmanBySocket.put(socket, ContainerEngine.of(service, new DockerImageManager(service, shared), shared));
        });
    }

    ContainerEngine docker() {
        return docker;
    }

    public Map<String, ContainerEngine> podmanBySocket() {
        return Collections.unmodifiableMap(podmanBySocket);
    }

    List<ContainerEngine> all() {
        return Stream.concat(Stream.of(docker), podmanBySocket.values().stream())
                .toList();
    }

    Optional<ContainerEngine> find(Task task) {
        return task.driver().equals(DockerDriver.NAME)
                ? Optional.of(docker)
                : Optional.ofNullable(podmanBySocket.get(socketOf(task)));
    }

    public ContainerEngine require(Task task) {
        return find(task)
                .orElseThrow(() -> new DockerTaskConfig.InvalidConfigException("this node has no Podman socket "
                        + Problems.quote(socketOf(task)) + "; its agent needs --podman-socket"));
    }

    static boolean isContainer(Task task) {
        return task.driver().equals(DockerDriver.NAME) || task.driver().equals(PODMAN);
    }

    static boolean shareAnEngine(Task one, Task other) {
        return one.driver().equals(other.driver()) && socketOf(one).equals(socketOf(other));
    }

    private static String socketOf(Task task) {
        return Objects.requireNonNullElse(
                new DockerTaskConfig(task.config()).find("socket"), PodmanSettings.DEFAULT_SOCKET);
    }

    @Override
    public void close() throws IOException {
        for (ContainerEngine engine : podmanBySocket.values()) {
            engine.client().close();
        }
    }
}
