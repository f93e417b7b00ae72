package dev.steppe.agent.consul.http;

import dev.steppe.agent.hooks.network.NetworkSettings;
import dev.steppe.model.Refusal;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.catalina.util.NetMask;
import org.springframework.stereotype.Component;

/**
 * This machine and its containers, which alone may call Consul's port unless {@code --consul-bind} is set. The port is on the
 * node's own address for their sake, and with ACLs off it must not open the cluster to whoever reaches that address.
 */
@Component
final class LocalCallers {
    private static final Pattern CONTAINER_BRIDGES =
            Pattern.compile("docker0|docker_gwbridge|br-[0-9a-f]{12}|(cni-)?podman\\d+");

    private final boolean admitsAll;
    private final String ownBridge;
    private volatile List<NetMask> known = List.of();

    LocalCallers(ConsulApiSettings settings, NetworkSettings network) {
        this.admitsAll = !settings.consulBind().isEmpty();
        this.ownBridge = network.bridgeName();
    }

    Stream<NetworkInterface> bridges() throws SocketException {
        return NetworkInterface.networkInterfaces().filter(this::isBridge);
    }

    void require(InetAddress caller) throws SocketException {
        if (admitsAll || caller.isLoopbackAddress() || isKnown(caller)) {
            return;
        }
        known = NetworkInterface.networkInterfaces().flatMap(this::callersOn).toList();
        if (!isKnown(caller)) {
            throw Refusal.forbidden("Permission denied: this port serves its own machine and containers, and not "
                    + caller.getHostAddress() + "; give the agent --consul-bind to serve others");
        }
    }

    private boolean isKnown(InetAddress caller) {
        return known.stream().anyMatch(subnet -> subnet.matches(caller));
    }

    private Stream<NetMask> callersOn(NetworkInterface device) {
        return device.getInterfaceAddresses().stream()
                .filter(own -> !own.getAddress().isLinkLocalAddress())
                .map(own -> new NetMask(own.getAddress().getHostAddress().split("%", 2)[0]
                        + (isBridge(device) ? "/" + own.getNetworkPrefixLength() : "")));
    }

    private boolean isBridge(NetworkInterface device) {
        return CONTAINER_BRIDGES.matcher(device.getName()).matches()
                || device.getName().equals(ownBridge);
    }
}
