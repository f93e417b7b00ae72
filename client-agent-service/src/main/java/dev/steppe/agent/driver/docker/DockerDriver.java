package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.command.InspectContainerResponse;
import com.sun.security.auth.module.UnixSystem;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.EngineCapabilities;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.ImageReference;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Runs tasks as containers. A container is named after its run, which is all that a later agent needs to find it. The
 * podman driver has its tasks run here too, once their keys are translated.
 */
@Component
public final class DockerDriver implements TaskDriver {
    static final String NAME = "docker";

    private static final Logger log = LoggerFactory.getLogger(DockerDriver.class);

    private final ContainerEngines engines;
    private final DockerGroupNetworkHookFactory networks;
    private final SharedTaskNetworks taskNetworks;
    private final AgentDataDirectory dataDirectory;

    DockerDriver(
            ContainerEngines engines,
            DockerGroupNetworkHookFactory networks,
            SharedTaskNetworks taskNetworks,
            AgentDataDirectory dataDirectory) {
        this.engines = engines;
        this.networks = networks;
        this.taskNetworks = taskNetworks;
        this.dataDirectory = dataDirectory;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return DriverSchema.Isolation.IMAGE;
    }

    @Override
    public String killSignal() {
        return "SIGTERM";
    }

    @Override
    public Node.Driver fingerprint() {
        return engines.docker().fingerprint();
    }

    /** A task that joins a pause container has that container's resolver. */
    @Override
    public Optional<String> hostAddress(TaskLaunchRequest launch) {
        DockerTaskConfig config = new DockerTaskConfig(launch.config());
        return SharedTaskNetworks.pauseContainerOf(launch.allocation(), launch.task())
                        .isPresent()
                ? Optional.empty()
                : engines.find(launch.task())
                        .flatMap(engine -> engine.hostAddress(config.text("network_mode"), List.of(config)));
    }

    @Override
    public void prepare(TaskLaunchRequest launch, Consumer<String> progress)
            throws TaskStartException, InterruptedException {
        try {
            DockerTaskConfig config = new DockerTaskConfig(launch.config());
            ContainerEngine engine = engines.require(launch.task());
            engine.policy().check(config); // Refuse before a long pull.
            engine.images().ensureImage(config, TaskDirectory.of(launch.directory()), progress);
            networks.ensureFor(launch);
            taskNetworks.ensureFor(launch);
            EngineCapabilities capabilities = engine.client().capabilities();
            ContainerLimits.unenforced(launch, capabilities).ifPresent(progress);
            // A rootless engine of another user must reach the task's directories to mount them.
            if (capabilities.rootless() && new UnixSystem().getUid() == 0) {
                dataDirectory.allowTraversalByOtherUsers();
            }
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
            ContainerEngine owner = engines.require(launch.task());
            DockerEngineClient engine = owner.client();
            String id = new ContainerCreateRequestBuilder(
                            launch, owner.policy(), networks.cniAddressOf(launch.allocation()))
                    .create(owner);
            engine.start(id);
            return new RunningContainer(engine, launch, engine.inspect(id).flatMap(DockerEngineClient::addressOf));
        } catch (IOException | DockerTaskConfig.InvalidConfigException e) {
            if (e instanceof DockerEngineClient.EngineRefusedException) {
                engines.require(launch.task()).probe().requestProbe();
            }
            throw failure(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(e);
        }
    }

    @Override
    public Optional<RunningTask> adopt(TaskLaunchRequest launch) throws TaskStartException {
        try {
            DockerEngineClient engine = engines.require(launch.task()).client();
            Optional<InspectContainerResponse> found = engine.inspect(ContainerCreateRequestBuilder.nameOf(launch));
            return found.filter(
                            container -> !"created".equals(container.getState().getStatus()))
                    .map(container -> new RunningContainer(engine, launch, DockerEngineClient.addressOf(container)));
        } catch (IOException | DockerTaskConfig.InvalidConfigException e) {
            throw failure(e);
        }
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        String name = ContainerCreateRequestBuilder.nameOf(launch);
        try {
            Files.deleteIfExists(ContainerLogCopier.cursorFileOf(launch));
        } catch (IOException e) {
            log.debug("Cannot remove the log cursor of container {}: {}", name, e.getMessage());
        }
        engines.find(launch.task()).ifPresent(engine -> {
            engine.client().removeEventually(name);
            ContainerCreateRequestBuilder.relayOf(launch).ifPresent(engine.client()::removeEventually);
            ImageReference.parse(new DockerTaskConfig(launch.config()).text("image"))
                    .ifPresent(image -> engine.images().release(image.text()));
        });
    }

    public static TaskStartException failure(Exception cause) {
        String message = String.valueOf(cause.getMessage());
        boolean unrecoverable = cause instanceof DockerTaskConfig.InvalidConfigException
                || (cause instanceof DockerEngineClient.EngineRefusedException refused && refused.status == 400);
        return unrecoverable
                ? TaskStartException.fatal(TaskStartException.DRIVER, message)
                : TaskStartException.recoverable(TaskStartException.DRIVER, message);
    }
}
