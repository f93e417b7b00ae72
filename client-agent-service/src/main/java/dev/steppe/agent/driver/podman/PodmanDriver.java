package dev.steppe.agent.driver.podman;

import dev.steppe.agent.driver.docker.ContainerEngine;
import dev.steppe.agent.driver.docker.ContainerEngines;
import dev.steppe.agent.driver.docker.DockerDriver;
import dev.steppe.agent.driver.docker.engine.PodmanSettings;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.agent.driver.docker.image.PodmanImageRequests;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.RunningTask;
import dev.steppe.driver.TaskDriver;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.driver.TaskStartException;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.internal.driver.PodmanConfigTranslator;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Runs tasks on Podman, as root or rootless, through the part of its API that is Docker's. */
@Component
final class PodmanDriver implements TaskDriver {
    private static final Pattern ARCHIVE = Pattern.compile("(?:oci|docker)-archive:([^:]+):?(.*)");
    private static final String INIT_INSIDE = "/run/podman-init";

    private final DockerDriver containers;
    private final ContainerEngines engines;
    private final PodmanSettings settings;
    /** The config of each run between its preparation and its start. A run that never starts drops out by itself. */
    private final Map<String, Map<String, Object>> preparedByRunId = Collections.synchronizedMap(new WeakHashMap<>());

    PodmanDriver(DockerDriver containers, ContainerEngines engines, PodmanSettings settings) {
        this.containers = containers;
        this.engines = engines;
        this.settings = settings;
    }

    @Override
    public String name() {
        return ContainerEngines.PODMAN;
    }

    @Override
    public DriverSchema.Isolation isolation() {
        return containers.isolation();
    }

    @Override
    public String killSignal() {
        return containers.killSignal();
    }

    /** The driver works while any of its services does. The default one speaks for it, if it can. */
    @Override
    public Node.Driver fingerprint() {
        Map<String, Node.Driver> services = new TreeMap<>();
        engines.podmanBySocket().forEach((socket, engine) -> services.put(socket, engine.fingerprint()));
        Node.Driver best = Collections.max(
                        services.entrySet(),
                        Comparator.comparing((Map.Entry<String, Node.Driver> it) ->
                                        it.getValue().healthy())
                                .thenComparing(it -> it.getValue().detected())
                                .thenComparing(it -> it.getKey().equals(PodmanSettings.DEFAULT_SOCKET)))
                .getValue();
        Map<String, String> attributes = new TreeMap<>(best.attributes());
        services.forEach((socket, service) -> {
            if (service.healthy()) {
                attributes.put("driver.podman.socket." + socket, "true");
            }
        });
        return new Node.Driver(best.detected(), best.healthy(), best.healthDescription(), attributes);
    }

    @Override
    public Optional<String> hostAddress(TaskLaunchRequest launch) {
        return containers.hostAddress(launch);
    }

    @Override
    public void prepare(TaskLaunchRequest launch, Consumer<String> progress)
            throws TaskStartException, InterruptedException {
        try {
            ContainerEngine engine = engines.require(launch.task());
            Map<String, Object> config = PodmanConfigTranslator.translate(launch.config(), settings.selinuxLabel());
            engine.policy().check(new DockerTaskConfig(config));
            Matcher archive = ARCHIVE.matcher(new DockerTaskConfig(config).text("image"));
            if (archive.matches()) {
                progress.accept("Loading image");
                config.put("image", load(engine, launch, archive.group(1), archive.group(2)));
                config.remove("force_pull");
            }
            containers.prepare(launch.withConfig(config), progress);
            useOwnInit(engine, config);
            preparedByRunId.put(launch.runId(), config);
        } catch (IOException | DockerTaskConfig.InvalidConfigException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw DockerDriver.failure(e);
        }
    }

    @Override
    public RunningTask start(TaskLaunchRequest launch) throws TaskStartException {
        return containers.start(launch.withConfig(Objects.requireNonNull(preparedByRunId.remove(launch.runId()))));
    }

    @Override
    public Optional<RunningTask> adopt(TaskLaunchRequest launch) throws TaskStartException {
        return containers.adopt(launch);
    }

    @Override
    public void cleanUp(TaskLaunchRequest launch) {
        containers.cleanUp(launch.withConfig(
                Map.of("image", PodmanConfigTranslator.imageOf(new DockerTaskConfig(launch.config())))));
    }

    /** A path is one of the task's own files, as the task or the host sees it, or else one of the host's. */
    private static String load(ContainerEngine engine, TaskLaunchRequest launch, String path, String name)
            throws IOException, InterruptedException {
        TaskDirectory directory = TaskDirectory.of(launch.directory());
        String relative = path.replaceFirst("^/(local|secrets)/", "$1/").replaceFirst("^/alloc/", "../alloc/");
        Path file = directory.root().resolve(relative).normalize();
        boolean own = file.startsWith(directory.allocation().root());
        if (!own) {
            engine.policy().requireVolumes("the archive " + Problems.quote(path));
            if (!Files.isRegularFile(file)) {
                throw new IOException("the archive " + Problems.quote(path) + " is not a file on this node");
            }
        }
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory);
                InputStream archive = own ? files.open(files.locate(file.toString())) : Files.newInputStream(file)) {
            return new PodmanImageRequests(engine.client())
                    .load(archive, Files.size(file), name, new DockerTaskConfig(launch.config()));
        }
    }

    /** Docker's API cannot name an init, so {@code init_path} is mounted, and put before the container's command. */
    private static void useOwnInit(ContainerEngine engine, Map<String, Object> docker) throws IOException {
        DockerTaskConfig config = new DockerTaskConfig(docker);
        if (!config.flag("init") || config.find("init_path") == null) {
            return;
        }
        List<String> entrypoint = new ArrayList<>(config.texts("entrypoint"));
        if (entrypoint.isEmpty()) {
            JsonNode image = engine.client()
                    .json("/images/" + DockerImageManager.referenceOf(config).text() + "/json")
                    .path("Config");
            image.path("Entrypoint").forEach(word -> entrypoint.add(word.asString()));
            if (config.find("command") == null && config.texts("args").isEmpty()) {
                image.path("Cmd").forEach(word -> entrypoint.add(word.asString()));
            }
        }
        entrypoint.addAll(0, List.of(INIT_INSIDE, "--"));
        String mount = config.text("init_path") + ":" + INIT_INSIDE + ":ro";
        docker.put(
                "binds",
                Stream.concat(config.texts("binds").stream(), Stream.of(mount)).toList());
        docker.put("entrypoint", entrypoint);
        docker.remove("init");
    }
}
