package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.Device;
import com.github.dockerjava.api.model.HealthCheck;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.Ulimit;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerTaskConfig;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.allocation.Grant;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Translates a task's config and resources into the request that creates its container. */
final class ContainerCreateRequestBuilder {
    private static final long MB = 1024 * 1024;
    private static final long DEFAULT_PERIOD_MICROS = 100_000;

    private final TaskLaunchRequest launch;
    private final DockerTaskConfig config;
    private final HostConfig hostConfig = new HostConfig();

    /** @throws DockerTaskConfig.InvalidConfigException if the task asks for what is malformed, or what the node does not allow */
    ContainerCreateRequestBuilder(TaskLaunchRequest launch, DockerPrivilegePolicy policy) {
        this.launch = launch;
        this.config = new DockerTaskConfig(launch.config());
        policy.check(config);
        new ContainerMounts(launch, policy).addTo(hostConfig);
        limitResources();
        setPrivileges();
    }

    static String nameOf(TaskLaunchRequest launch) {
        return "steppe-" + launch.task().name().replaceAll("[^\\w.-]", "_") + "-" + launch.runId();
    }

    /** Creates the container, and returns its ID. */
    String create(DockerEngineClient engine) throws IOException {
        String image = DockerImageManager.referenceOf(config).text();
        if (needsNvidiaLibraries() && engine.json("/info").path("Runtimes").has("nvidia")) {
            hostConfig.withRuntime("nvidia");
        }
        ContainerCreateRequest request =
                engine.call(docker -> new ContainerCreateRequest(engine, configure(docker.createContainerCmd(image))));
        if (!DockerGroupNetworkHookFactory.isJoinedBy(launch.allocation(), launch.task())) {
            request.endpoint(config).macAddress(config.text("mac_address"));
        }
        return request.logging(config.block("logging")).create();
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
        if (DockerGroupNetworkHookFactory.isJoinedBy(launch.allocation(), launch.task())) {
            hostConfig.withNetworkMode("container:" + DockerGroupNetworkHookFactory.nameOf(launch.allocation()));
        } else {
            connect(container);
        }
        return container;
    }

    private void connect(CreateContainerCmd container) {
        String mode = config.text("network_mode");
        hostConfig.withNetworkMode(config.find("network_mode"));
        if (!mode.equals("host") && !mode.equals("none") && !mode.startsWith("container:")) {
            ContainerPortMapping.publish(
                    container,
                    ContainerPortMapping.of(launch.allocation(), launch.task().name(), config),
                    port -> ContainerPortMapping.containerPort(port, launch.config()));
        }
        ContainerDnsConfig.apply(
                container, launch.allocation(), launch.environment(), List.of(config), launch.resolver());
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
        Grant.TaskShare share = launch.share();
        long hardMb = Math.max(Math.max(share.memoryMb(), share.memoryMaxMb()), config.number("memory_hard_limit", 0));
        String cores = share.cores().stream().map(String::valueOf).collect(Collectors.joining(","));
        hostConfig
                .withMemory(hardMb * MB)
                .withMemorySwap(hardMb * MB)
                .withMemoryReservation(hardMb > share.memoryMb() ? share.memoryMb() * MB : 0)
                .withCpuShares(Math.clamp(share.cpu(), 2, 262_144))
                .withCpusetCpus(cores.isEmpty() ? config.text("cpuset_cpus") : cores)
                .withShmSize(config.number("shm_size", 0))
                .withPidsLimit(config.number("pids_limit", 0))
                .withStorageOpt(config.pairs("storage_opt"))
                .withUlimits(config.pairs("ulimit").entrySet().stream()
                        .map(ContainerCreateRequestBuilder::ulimit)
                        .toList());
        if (config.flag("cpu_hard_limit")) {
            long period = config.number("cpu_cfs_period", DEFAULT_PERIOD_MICROS);
            double coreEquivalents = share.cpu() * attribute("cpu.numcores") / attribute("cpu.totalcompute");
            hostConfig.withCpuPeriod(period).withCpuQuota(Math.max(1_000, Math.round(coreEquivalents * period)));
        }
    }

    private double attribute(String name) {
        return launch.environment().lookUp("attr." + name).map(Double::valueOf).orElse(1.0);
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
