package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.hooks.network.NetworkCommand;
import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.TransparentProxy;
import dev.steppe.model.mesh.MeshService;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Redirects a group's TCP connections to its sidecar: those to a virtual address, and those that arrive at a port which
 * is not excluded. The rules are inside the group's namespace, and go with it.
 */
final class TransparentProxyRules {
    private TransparentProxyRules() {}

    static void install(TransparentProxy proxy, SidecarPorts ports, GroupNetwork network) throws IOException {
        restore("iptables-restore", network, inbound(proxy, ports) + outbound(proxy, ports));
        if (!network.ipv6Address().isEmpty()) {
            restore("ip6tables-restore", network, inbound(proxy, ports));
        }
    }

    private static void restore(String program, GroupNetwork network, String rules) throws IOException {
        List<String> command = List.of("nsenter", "--net=" + network.namespace(), "--", program, "-w");
        NetworkCommand.run(program, command, Map.of(), "*nat\n" + rules + "COMMIT\n")
                .requireSuccess();
    }

    private static String inbound(TransparentProxy proxy, SidecarPorts ports) {
        TaskGroup group = ports.allocation().group();
        List<String> open = new ArrayList<>(proxy.excludeInboundPorts());
        group.networks().getFirst().reservedPorts().forEach(port -> open.add(port.label()));
        for (Sidecar sidecar : Sidecar.allOf(group)) {
            open.add(sidecar.portLabel());
            sidecar.exposed().forEach(path -> open.add(path.listenerPort()));
        }
        StringBuilder rules = new StringBuilder();
        open.forEach(
                label -> rules.append("-A PREROUTING -p tcp --dport %d -j RETURN\n".formatted(ports.numberOf(label))));
        return rules + "-A PREROUTING -p tcp -j REDIRECT --to-ports %d\n".formatted(ports.inbound());
    }

    private static String outbound(TransparentProxy proxy, SidecarPorts ports) {
        String excluded = Stream.of(
                        proxy.excludeOutboundPorts().stream().map(port -> "-p tcp --dport " + port),
                        proxy.excludeOutboundCidrs().stream()
                                .filter(cidr -> !cidr.contains(":"))
                                .map(cidr -> "-d " + cidr),
                        proxy.excludeUids().stream().map(uid -> "-m owner --uid-owner " + uid))
                .flatMap(matches -> matches)
                .map(match -> "-A OUTPUT " + match + " -j RETURN\n")
                .collect(Collectors.joining());
        return excluded
                + "-A OUTPUT -p tcp -d %s -j REDIRECT --to-ports %d\n"
                        .formatted(MeshService.VIRTUAL_NETWORK, ports.outbound());
    }
}
