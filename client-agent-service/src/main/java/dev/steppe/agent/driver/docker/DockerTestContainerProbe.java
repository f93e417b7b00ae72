package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HostConfig;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.agent.driver.docker.image.PauseContainerImage;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Starts a test container to find out whether an engine that answers can also run containers, which one with a broken
 * runtime cannot. It probes only after the engine has refused a task, so an unused engine gets no test container.
 */
public final class DockerTestContainerProbe {
    private static final long MEMORY_BYTES = 32 * 1024 * 1024;

    private final DockerEngineClient engine;
    private final DockerImageManager images;
    private volatile boolean probeRequested;

    DockerTestContainerProbe(DockerEngineClient engine, DockerImageManager images) {
        this.engine = engine;
        this.images = images;
    }

    void requestProbe() {
        probeRequested = true;
    }

    /** Why containers fail here, if they do. */
    Optional<String> failure() throws IOException, InterruptedException {
        if (!probeRequested) {
            return Optional.empty();
        }
        String name = "steppe-probe-" + UUID.randomUUID();
        try {
            Optional<String> container = create(name);
            if (container.isPresent()) {
                engine.start(container.get());
            }
            probeRequested = false;
            return Optional.empty();
        } catch (DockerEngineClient.EngineRefusedException e) {
            return Optional.of("a test container failed: " + e.getMessage());
        } finally {
            engine.removeEventually(name);
        }
    }

    /**
     * Empty if the container cannot be created. A site's policy may refuse the pause image and still allow the tasks'
     * images, so that does not count as a failure.
     */
    private Optional<String> create(String name) throws InterruptedException {
        HostConfig host = new HostConfig()
                .withNetworkMode("none")
                .withMemory(MEMORY_BYTES)
                .withMemorySwap(MEMORY_BYTES)
                .withCpuShares(2)
                .withCapDrop(Capability.ALL);
        try {
            String image = images.ensurePauseImage();
            ContainerCreateRequest request = engine.call(docker -> new ContainerCreateRequest(
                    engine,
                    PauseContainerImage.container(docker, image).withName(name).withHostConfig(host)));
            return Optional.of(request.logging(new DockerTaskConfig(Map.of())).create());
        } catch (IOException | DockerTaskConfig.InvalidConfigException _) {
            return Optional.empty();
        }
    }
}
