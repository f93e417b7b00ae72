package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.model.HostConfig;
import dev.steppe.agent.driver.docker.engine.EngineCapabilities;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns a task's resources into its container's limits, as far as the engine can enforce them. */
final class ContainerLimits {
    private static final long MB = 1024 * 1024;
    private static final long DEFAULT_PERIOD_MICROS = 100_000;

    private ContainerLimits() {}

    /** A limit without its controller is left out, since some runtimes would refuse the whole container for it. */
    static void addTo(HostConfig hostConfig, TaskLaunchRequest launch, EngineCapabilities engine) {
        DockerTaskConfig config = new DockerTaskConfig(launch.config());
        Grant.TaskShare share = launch.share();
        if (engine.enforces("memory")) {
            limitMemory(hostConfig, share, config);
        }
        if (engine.enforces("cpu")) {
            hostConfig.withCpuShares(Math.clamp(share.cpu(), 2, 262_144));
        }
        if (engine.enforces("cpu") && config.flag("cpu_hard_limit")) {
            long period = config.number("cpu_cfs_period", DEFAULT_PERIOD_MICROS);
            double coreEquivalents =
                    share.cpu() * attribute(launch, "cpu.numcores") / attribute(launch, "cpu.totalcompute");
            hostConfig.withCpuPeriod(period).withCpuQuota(Math.max(1_000, Math.round(coreEquivalents * period)));
        }
        if (engine.enforces("cpuset")) {
            hostConfig.withCpusetCpus(coresOf(launch));
        }
        // To Podman, 0 means one process. Both engines take -1 for no limit.
        if (engine.enforces("pids") && config.find("pids_limit") != null) {
            long most = config.number("pids_limit", 0);
            hostConfig.withPidsLimit(most > 0 ? most : -1);
        }
    }

    /** The event that names what {@link #addTo} leaves out. */
    static Optional<String> unenforced(TaskLaunchRequest launch, EngineCapabilities engine) {
        List<String> limits = engine.missingControllers().stream()
                .flatMap(controller -> Stream.ofNullable(
                        switch (controller) {
                            case "cpuset" -> coresOf(launch).isEmpty() ? null : "cores";
                            case "pids" ->
                                new DockerTaskConfig(launch.config()).number("pids_limit", 0) > 0 ? "pids_limit" : null;
                            default -> controller;
                        }))
                .toList();
        String why = engine.rootless()
                ? "a rootless engine needs cgroup v2, with the controllers delegated to its user"
                : "the node's kernel lacks their cgroup controllers";
        return limits.isEmpty()
                ? Optional.empty()
                : Optional.of("These limits are not enforced: " + String.join(", ", limits) + "; " + why);
    }

    /** The last three keys are the podman driver's, in bytes. */
    private static void limitMemory(HostConfig hostConfig, Grant.TaskShare share, DockerTaskConfig config) {
        long hardMb = Math.max(Math.max(share.memoryMb(), share.memoryMaxMb()), config.number("memory_hard_limit", 0));
        hostConfig
                .withMemory(hardMb * MB)
                .withMemorySwap(config.number("memory_swap", hardMb * MB))
                .withMemoryReservation(
                        config.number("memory_reservation", hardMb > share.memoryMb() ? share.memoryMb() * MB : 0));
        if (config.find("memory_swappiness") != null) {
            hostConfig.withMemorySwappiness(config.number("memory_swappiness", 0));
        }
        long swap = config.number("memory_swap", -1);
        if ((swap >= 0 && swap < hardMb * MB) || config.number("memory_reservation", 0) > hardMb * MB) {
            throw new DockerTaskConfig.InvalidConfigException(
                    "the task's memory of %d MB must lie between its memory_reservation and its memory_swap"
                            .formatted(hardMb));
        }
    }

    private static String coresOf(TaskLaunchRequest launch) {
        String cores = launch.share().cores().stream().map(String::valueOf).collect(Collectors.joining(","));
        return cores.isEmpty() ? new DockerTaskConfig(launch.config()).text("cpuset_cpus") : cores;
    }

    private static double attribute(TaskLaunchRequest launch, String name) {
        return launch.environment().lookUp("attr." + name).map(Double::valueOf).orElse(1.0);
    }
}
