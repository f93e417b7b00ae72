package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.Device;
import com.github.dockerjava.api.model.HealthCheck;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Ulimit;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.Ids;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Task;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Translates a task's config and resources into the request that creates its container. */
final class ContainerCreateRequestBuilder {
    private final TaskLaunchRequest launch;
    private final DockerTaskConfig config;
    private final DockerPrivilegePolicy policy;
    private final String groupAddress;
    private final ContainerMounts mounts;
    private final HostConfig hostConfig = new HostConfig();

    /**
     * @param groupAddress what CNI plug-ins gave the group, or empty
     * @throws DockerTaskConfig.InvalidConfigException if the task asks for what is malformed, or what the node does not allow
     */
    ContainerCreateRequestBuilder(TaskLaunchRequest launch, DockerPrivilegePolicy policy, String groupAddress) {
        this.groupAddress = launch.networkNamespace() == null ? "" : groupAddress;
        this.launch = launch;
        this.config = new DockerTaskConfig(launch.config());
        this.policy = policy;
        policy.check(config);
        this.mounts = new ContainerMounts(launch, policy);
        mounts.addTo(hostConfig);
        limitResources();
        setPrivileges();
    }

    static String nameOf(TaskLaunchRequest launch) {
        return "steppe-" + launch.task().name().replaceAll("[^\\w.-]", "_") + "-" + launch.runId();
    }

    /** The pause container that a run in a user namespace may have of its own. Empty if the task sets no such mode. */
    static Optional<String> relayOf(TaskLaunchRequest launch) {
        return Optional.of(nameOf(launch) + "-network")
                .filter(_ -> Stream.of("userns", "userns_mode")
                        .anyMatch(launch.task().config()::containsKey));
    }

    /** Creates the container, and returns its ID. */
    String create(ContainerEngine owner) throws IOException, InterruptedException {
        DockerEngineClient engine = owner.client();
        String image = DockerImageManager.referenceOf(config).text();
        if (needsNvidiaLibraries() && engine.json("/info").path("Runtimes").has("nvidia")) {
            hostConfig.withRuntime("nvidia");
        }
        if (engine.capabilities().podman()) {
            policy.checkOnPodman(config);
        }
        ContainerLimits.addTo(hostConfig, launch, engine.capabilities());
        Optional<String> holder = holderOfNetwork(owner);
        ContainerCreateRequest request = engine.call(docker -> {
            CreateContainerCmd container = configure(docker.createContainerCmd(image));
            if (holder.isPresent()) {
                join(container, holder.get(), engine);
            } else {
                connect(container);
            }
            return new ContainerCreateRequest(engine, container);
        });
        if (holder.isEmpty()) {
            request.endpoint(config).macAddress(config.text("mac_address"));
        }
        // A user namespace may mount no sysfs for a network that it does not own, so it is shown the node's, read-only.
        if (holder.isPresent() && engine.capabilities().rootless() && config.find("userns_mode") != null) {
            request.binds(List.of("/sys:/sys:ro,rbind,nosuid,nodev,noexec"));
        }
        return request.binds(mounts.podmanBinds())
                .logging(config.block("logging"))
                .create();
    }

    /**
     * Podman sets its default sysctls in a network that a container enters by a path, which fails in a user namespace. So
     * a pause container enters for such a task, which then joins that container.
     */
    private Optional<String> holderOfNetwork(ContainerEngine engine) throws IOException, InterruptedException {
        Optional<String> holder = SharedTaskNetworks.pauseContainerOf(launch.allocation(), launch.task());
        Optional<String> relay = relayOf(launch);
        Path namespace = launch.networkNamespace();
        if (namespace == null
                || relay.isEmpty()
                || !engine.client().capabilities().podman()) {
            return holder;
        }
        engine.ensurePauseContainer(relay.get(), container -> {
            HostConfig own = new HostConfig().withCapDrop(Capability.ALL).withNetworkMode("ns:" + namespace);
            container
                    .withLabels(ContainerLabels.of(launch.allocation(), launch.environment()))
                    .withHostConfig(own);
            if (holder.isPresent()) {
                join(container, holder.get(), engine.client());
            } else {
                setNames(container);
            }
            return new ContainerCreateRequest(engine.client(), container);
        });
        return relay;
    }

    /** NVIDIA's runtime adds the driver's libraries. A CDI file brings them itself, and sets the variable to void. */
    private boolean needsNvidiaLibraries() {
        return config.find("runtime") == null
                && launch.share().devices().stream().anyMatch(it -> it.vendor().equals("nvidia"))
                && !launch.environment()
                        .lookUp("NVIDIA_VISIBLE_DEVICES")
                        .orElse("void")
                        .equals("void");
    }

    private CreateContainerCmd configure(CreateContainerCmd container) {
        Map<String, String> labels = config.pairs("labels");
        labels.putAll(ContainerLabels.of(launch));
        container
                .withName(nameOf(launch))
                .withHostConfig(hostConfig)
                .withLabels(labels)
                .withEnv(environment())
                .withUser(launch.environment().interpolate(launch.task().user()))
                .withWorkingDir(config.text("work_dir"))
                .withStdinOpen(config.flag("interactive"))
                .withTty(config.flag("tty"));
        List<String> command = Stream.concat(Stream.ofNullable(config.find("command")), config.texts("args").stream())
                .toList();
        if (!command.isEmpty()) {
            container.withCmd(command);
        }
        if (!config.texts("entrypoint").isEmpty()) {
            container.withEntrypoint(config.texts("entrypoint"));
        }
        if (config.block("healthchecks").flag("disable")) {
            container.withHealthcheck(new HealthCheck().withTest(List.of("NONE")));
        }
        return container;
    }

    /** Docker passes the host name on with the network, and refuses to be told one. Podman must be told. */
    private void join(CreateContainerCmd container, String holder, DockerEngineClient engine) throws IOException {
        HostConfig joining = requireNonNull(container.getHostConfig()).withNetworkMode("container:" + holder);
        Optional<InspectContainerResponse> pause =
                engine.capabilities().podman() ? engine.inspect(holder) : Optional.empty();
        if (pause.isPresent()) {
            container.withHostName(requireNonNullElse(
                    config.find("hostname"), pause.get().getConfig().getHostName()));
            // Podman gives a container with no network no resolv.conf to share, though CNI has connected it since.
            if ("none".equals(pause.get().getHostConfig().getNetworkMode())) {
                joining.withNetworkMode("ns:/proc/" + pause.get().getState().getPidLong() + "/ns/net");
                setNames(container);
            }
        }
    }

    private void connect(CreateContainerCmd container) {
        // Another engine holds the group's network, if this task has one. Only Podman can join it by its file.
        Path namespace = launch.networkNamespace();
        String mode = namespace == null ? config.text("network_mode") : "ns:" + namespace;
        if (mode.startsWith("task:")) {
            throw new DockerTaskConfig.InvalidConfigException("network_mode " + Problems.quote(mode)
                    + " joins only a podman task with a network of its own engine");
        }
        hostConfig.withNetworkMode(mode.isEmpty() ? null : mode);
        if (ContainerPortMapping.appliesTo(mode)) {
            ContainerPortMapping.publish(
                    container,
                    ContainerPortMapping.of(launch.allocation(), launch.task().name(), config),
                    port -> ContainerPortMapping.containerPort(port, launch.config()));
        }
        setNames(container);
    }

    /** A task that joins another has that one's name servers and hosts, and its host name unless it has its own. */
    private void setNames(CreateContainerCmd container) {
        Task owner = GroupNetworkRules.ownerOf(launch.allocation().group(), launch.task());
        DockerTaskConfig names = owner.equals(launch.task()) ? config : new DockerTaskConfig(owner.config());
        ContainerDnsConfig.apply(
                container, launch.allocation(), launch.environment(), List.of(names), launch.resolver());
        if (!owner.equals(launch.task()) && config.find("hostname") != null) {
            container.withHostName(config.text("hostname"));
        }
        // Podman knows no address for the host name in a network that it did not make, and many programs look theirs
        // up.
        if (!groupAddress.isEmpty()) {
            String name = requireNonNullElse(
                    container.getHostName(), Ids.shorten(launch.allocation().id()));
            HostConfig hosts = requireNonNull(container.withHostName(name).getHostConfig());
            hosts.withExtraHosts(Stream.concat(Stream.of(hosts.getExtraHosts()), Stream.of(name + ":" + groupAddress))
                    .toArray(String[]::new));
        }
    }

    private List<String> environment() {
        Map<String, String> variables = new TreeMap<>(launch.environment().variables());
        config.pairs("port_map")
                .forEach((label, port) -> variables.put("NOMAD_PORT_" + label.replaceAll("[^\\w.]", "_"), port));
        return variables.entrySet().stream()
                .map(variable -> variable.getKey() + "=" + variable.getValue())
                .toList();
    }

    private void limitResources() {
        hostConfig
                .withShmSize(config.number("shm_size", 0))
                .withStorageOpt(config.pairs("storage_opt"))
                .withUlimits(config.pairs("ulimit").entrySet().stream()
                        .map(ContainerCreateRequestBuilder::ulimit)
                        .toList());
    }

    private static Ulimit ulimit(Map.Entry<String, String> limit) {
        String[] values = limit.getValue().split(":", 2);
        return new Ulimit(
                limit.getKey(),
                DockerTaskConfig.number("ulimit", values[0]),
                DockerTaskConfig.number("ulimit", values[values.length - 1]));
    }

    private void setPrivileges() {
        hostConfig
                .withPrivileged(config.flag("privileged"))
                .withCapAdd(capabilities(DockerPrivilegePolicy.addedCapabilities(config)))
                .withCapDrop(capabilities(DockerPrivilegePolicy.droppedCapabilities(config)))
                .withSecurityOpts(config.texts("security_opt"))
                .withGroupAdd(config.texts("group_add"))
                .withDevices(Stream.concat(
                                config.blocks("devices").stream().map(ContainerCreateRequestBuilder::device),
                                launch.devices().stream()
                                        .map(it -> new Device(
                                                it.permissions(),
                                                it.destination(),
                                                it.source().toString())))
                        .toList())
                .withSysctls(config.pairs("sysctl"))
                .withReadonlyRootfs(config.flag("readonly_rootfs"))
                .withInit(config.flag("init") ? true : null)
                .withRuntime(config.find("runtime"))
                .withPidMode(config.text("pid_mode").equals("private") ? null : config.find("pid_mode"))
                .withIpcMode(config.find("ipc_mode"))
                .withUtSMode(config.find("uts_mode"))
                .withUsernsMode(config.find("userns_mode"));
    }

    private static Capability[] capabilities(List<String> names) {
        List<String> known =
                Stream.of(Capability.values()).map(Capability::name).toList();
        for (String name : names) {
            if (!known.contains(name)) {
                throw new DockerTaskConfig.InvalidConfigException(
                        "unknown capability " + Problems.quote(name) + Spelling.didYouMean(name, known));
            }
        }
        return names.stream().map(Capability::valueOf).toArray(Capability[]::new);
    }

    private static Device device(DockerTaskConfig device) {
        return new Device(
                requireNonNullElse(device.find("cgroup_permissions"), "rwm"),
                requireNonNullElse(device.find("container_path"), device.text("host_path")),
                device.text("host_path"));
    }
}
