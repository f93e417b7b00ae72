package dev.steppe.agent.driver.docker;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.command.CreateContainerCmd;
import dev.steppe.agent.driver.docker.engine.DockerTaskConfig;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Network;
import dev.steppe.model.protocol.Assignment;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Sets a container's host name and DNS options, from its tasks' configs or else from the group's network block. */
final class ContainerDnsConfig {
    private ContainerDnsConfig() {}

    static void apply(
            CreateContainerCmd container,
            Assignment allocation,
            TaskEnvironment environment,
            List<DockerTaskConfig> configs) {
        Optional<Network> network = allocation.group().networks().stream().findFirst();
        Network.Dns dns = network.map(Network::dns).orElse(new Network.Dns(List.of(), List.of(), List.of()));
        requireNonNull(container.getHostConfig())
                .withExtraHosts(
                        gather(configs, "extra_hosts", List.of(), environment).toArray(String[]::new))
                .withDns(gather(configs, "dns_servers", dns.servers(), environment))
                .withDnsSearch(gather(configs, "dns_search_domains", dns.searches(), environment))
                .withDnsOptions(gather(configs, "dns_options", dns.options(), environment));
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
