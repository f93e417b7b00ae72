package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.Ports;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.protocol.Assignment;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;

/** Maps an allocation's ports to the ports inside a container. */
final class ContainerPortMapping {
    private ContainerPortMapping() {}

    /** The port in the driver's legacy {@code port_map}, else the port's {@code to}, else the host port. */
    static int containerPort(Grant.Port port, Map<String, Object> config) {
        String mapped = new DockerTaskConfig(config).pairs("port_map").getOrDefault(port.label(), "");
        return mapped.matches("\\d{1,5}") ? Integer.parseInt(mapped) : port.to() > 0 ? port.to() : port.value();
    }

    /** Whether a container with this {@code network_mode} has ports of its own to publish. */
    static boolean appliesTo(String mode) {
        return !mode.matches("(?s)host|none|(container|ns):.*");
    }

    /** The ports that a task names, and those of its own old-style network block. */
    static List<Grant.Port> of(Assignment allocation, String task, DockerTaskConfig config) {
        Set<String> named = new HashSet<>(config.texts("ports"));
        named.addAll(config.pairs("port_map").keySet());
        return allocation.grant().ports().stream()
                .filter(port -> port.task().isEmpty()
                        ? named.contains(port.label())
                        : port.task().equals(task))
                .toList();
    }

    static void publish(
            CreateContainerCmd container, List<Grant.Port> ports, ToIntFunction<Grant.Port> toContainerPort) {
        Ports bindings = new Ports();
        for (Grant.Port port : ports) {
            for (ExposedPort exposed : List.of(
                    ExposedPort.tcp(toContainerPort.applyAsInt(port)),
                    ExposedPort.udp(toContainerPort.applyAsInt(port)))) {
                bindings.bind(exposed, Ports.Binding.bindIpAndPort(port.hostIp(), port.value()));
            }
        }
        container.withExposedPorts(List.copyOf(bindings.getBindings().keySet()));
        requireNonNull(container.getHostConfig()).withPortBindings(bindings);
    }
}
