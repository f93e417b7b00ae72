package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.CreateContainerCmd;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.Network;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.NetworkInterface;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Sets a container's host name and DNS options, from its tasks' configs or else from the resolver that the agent chose. */
final class ContainerDnsConfig {
    private static final Network.Dns UNSET = new Network.Dns(List.of(), List.of(), List.of());

    private ContainerDnsConfig() {}

    /**
     * The address at which containers with these configs reach this machine. Empty if they name their own servers, or if the
     * engine's bridge is not here, as for an agent that is itself in a container.
     */
    static Optional<String> hostAddress(DockerEngineClient engine, String networkMode, List<DockerTaskConfig> configs) {
        if (namesServers(configs) || networkMode.equals("none") || networkMode.startsWith("container:")) {
            return Optional.empty();
        }
        try {
            String name = Set.of("", "default", "host").contains(networkMode) ? "bridge" : networkMode;
            JsonNode network = engine.json("/networks/" + InternalHttpRequest.segment(name));
            if (network.path("Internal").booleanValue(false)) {
                return Optional.empty(); // The agent would carry queries out of a network that is meant to be closed.
            }
            String id = network.path("Id").stringValue("");
            String device = network.path("Options")
                    .path("com.docker.network.bridge.name")
                    .stringValue("br-" + id.substring(0, Math.min(12, id.length())));
            return Stream.ofNullable(NetworkInterface.getByName(device))
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(Inet4Address.class::isInstance)
                    .findFirst()
                    .map(address -> networkMode.equals("host") ? "127.0.0.1" : address.getHostAddress());
        } catch (IOException _) {
            return Optional.empty(); // Creating the container fails in the same way, and says why.
        }
    }

    static boolean namesServers(List<DockerTaskConfig> configs) {
        return configs.stream().anyMatch(config -> !config.texts("dns_servers").isEmpty());
    }

    /** The tasks' own settings, and {@code resolver} for those that they leave out. */
    static Network.Dns merge(
            List<DockerTaskConfig> configs, TaskEnvironment environment, Network.@Nullable Dns resolver) {
        Network.Dns dns = requireNonNullElse(resolver, UNSET);
        return new Network.Dns(
                gather(configs, "dns_servers", dns.servers(), environment),
                gather(configs, "dns_search_domains", dns.searches(), environment),
                gather(configs, "dns_options", dns.options(), environment));
    }

    static void apply(
            CreateContainerCmd container,
            Assignment allocation,
            TaskEnvironment environment,
            List<DockerTaskConfig> configs,
            Network.@Nullable Dns resolver) {
        Optional<Network> network = allocation.group().networks().stream().findFirst();
        Network.Dns dns = merge(configs, environment, resolver);
        requireNonNull(container.getHostConfig())
                .withExtraHosts(
                        gather(configs, "extra_hosts", List.of(), environment).toArray(String[]::new))
                .withDns(dns.servers())
                .withDnsSearch(dns.searches())
                .withDnsOptions(dns.options());
        Stream.concat(
                        configs.stream().map(config -> config.text("hostname")),
                        network.stream().map(Network::hostname))
                .filter(name -> !name.isEmpty())
                .findFirst()
                .ifPresent(name -> container.withHostName(environment.interpolate(name)));
    }

    private static List<String> gather(
            List<DockerTaskConfig> configs, String key, List<String> groupValues, TaskEnvironment environment) {
        List<String> taskValues =
                configs.stream().flatMap(config -> config.texts(key).stream()).toList();
        return (taskValues.isEmpty() ? groupValues : taskValues)
                .stream().map(environment::interpolate).distinct().toList();
    }
}
