package dev.steppe.agent.spi.hook;

import java.nio.file.Path;

/**
 * The network namespace that the agent has made for a group. An address that the network does not give is empty.
 *
 * @param namespace a file that {@code setns} takes
 * @param gateway the IPv4 gateway, which on the agent's bridge is the node itself
 */
public record GroupNetwork(Path namespace, String address, String ipv6Address, String gateway) {
    public static final String INTERFACE = "eth0";

    /** What a sandbox in this namespace shows as {@code /etc/hosts}, if the file exists. */
    public static Path hostsFileBeside(Path namespace) {
        return namespace.resolveSibling("hosts");
    }
}
