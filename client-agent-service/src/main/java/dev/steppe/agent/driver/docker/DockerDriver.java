package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.model.Version;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.agent.driver.docker.engine.DockerTaskConfig;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Runs tasks as containers. A container is named after its run, which is all that a later agent needs to find it. */
@Component
final class DockerDriver implements TaskDriver {
    static final String NAME = "docker";

    private static final Logger log = LoggerFactory.getLogger(DockerDriver.class);
    private static final Duration PING_TIMEOUT = Duration.ofSeconds(20);

    private final DockerEngineClient engine;
    private final DockerImageManager images;
    private final DockerGroupNetworkHookFactory networks;
    private final DockerPrivilegePolicy policy;
    private final DockerTestContainerProbe probe;

    DockerDriver(
            DockerEngineClient engine,
            DockerImageManager images,
            DockerGroupNetworkHookFactory networks,
            DockerSettings settings) {
        this.engine = engine;
        this.images = images;
        this.networks = networks;
        this.policy = new DockerPrivilegePolicy(settings);
        this.probe = new DockerTestContainerProbe(engine, images);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public boolean usesImages() {
        return true;
    }

    @Override
    public String killSignal() {
        return "SIGTERM";
    }

    @Override
    public Node.Driver fingerprint() {
        if (!engine.isPresent()) {
            return new Node.Driver(false, false, "No Docker engine was found", Map.of());
        }
        try {
            Version version =
                    engine.call(PING_TIMEOUT, docker -> docker.versionCmd().exec());
            Thread.startVirtualThread(engine::retryPendingRemovals);
            Map<String, String> attributes = new TreeMap<>();
            attributes.put("driver.docker.version", String.valueOf(version.getVersion()));
            attributes.put("driver.docker.os_type", String.valueOf(version.getOperatingSystem()));
            if (policy.settings().privileged()) {
                attributes.put("driver.docker.privileged.enabled", "true");
            }
            if (policy.settings().volumes()) {
                attributes.put("driver.docker.volumes.enabled", "true");
            }
            Optional<String> failure = probe.failure();
            return new Node.Driver(
                    true, failure.isEmpty(), failure.orElse(Node.Driver.HEALTHY.healthDescription()), attributes);
        } catch (IOException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            return new Node.Driver(true, false, "The Docker engine does not answer", Map.of());
        }
    }

    /** A task that joins its group's pause container has that container's resolver. */
    @Override
    public Optional<String> hostAddress(TaskLaunchRequest launch) {
        DockerTaskConfig config = new DockerTaskConfig(launch.config());
        return DockerGroupNetworkHookFactory.isJoinedBy(launch.allocation(), launch.task())
                ? Optional.empty()
                : ContainerDnsConfig.hostAddress(engine, config.text("network_mode"), List.of(config));
    }

    @Override
    public void prepare(TaskLaunchRequest launch, Consumer<String> progress)
            throws TaskStartException, InterruptedException {
        try {
            DockerTaskConfig config = new DockerTaskConfig(launch.config());
            policy.check(config); // Refuse before a long pull.
            images.ensureImage(config, TaskDirectory.of(launch.directory()), progress);
            networks.ensureFor(launch);
        } catch (IOException | DockerTaskConfig.InvalidConfigException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw failure(e);
        }
    }

    @Override
    public RunningTask start(TaskLaunchRequest launch) throws TaskStartException {
        try {
            String id = new ContainerCreateRequestBuilder(launch, policy).create(engine);
            engine.start(id);
            return new RunningContainer(engine, launch, engine.inspect(id).flatMap(DockerEngineClient::addressOf));
        } catch (IOException | DockerTaskConfig.InvalidConfigException e) {
            if (e instanceof DockerEngineClient.EngineRefusedException) {
                probe.requestProbe();
            }
            throw failure(e);
        }
    }

    @Override
    public Optional<RunningTask> adopt(TaskLaunchRequest launch) throws TaskStartException {
        try {
            Optional<InspectContainerResponse> found = engine.inspect(ContainerCreateRequestBuilder.nameOf(launch));
            return found.filter(
                            container -> !"created".equals(container.getState().getStatus()))
                    .map(container -> new RunningContainer(engine, launch, DockerEngineClient.addressOf(container)));
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        String name = ContainerCreateRequestBuilder.nameOf(launch);
        try {
            Files.deleteIfExists(ContainerLogCopier.cursorFileOf(launch));
            engine.inspect(name)
                    .map(container -> container.getConfig().getImage())
                    .ifPresent(images::release);
        } catch (IOException e) {
            log.debug("Cannot look at container {}: {}", name, e.getMessage());
        }
        engine.removeEventually(name);
    }

    private static TaskStartException failure(Exception cause) {
        String message = String.valueOf(cause.getMessage());
        boolean unrecoverable = cause instanceof DockerTaskConfig.InvalidConfigException
                || (cause instanceof DockerEngineClient.EngineRefusedException refused && refused.status == 400);
        return unrecoverable
                ? TaskStartException.fatal(TaskStartException.DRIVER, message)
                : TaskStartException.recoverable(TaskStartException.DRIVER, message);
    }
}
