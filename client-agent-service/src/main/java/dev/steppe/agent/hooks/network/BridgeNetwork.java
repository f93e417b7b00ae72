package dev.steppe.agent.hooks.network;

import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The network of {@code mode = "bridge"}. Its defaults are Nomad's, so that firewall rules written for that still apply. */
final class BridgeNetwork {
    private static final String ADMIN_CHAIN = "NOMAD-ADMIN";

    private final String name;
    private final List<String> subnets;

    BridgeNetwork(NetworkSettings settings) {
        this.name = settings.bridgeName();
        this.subnets = Stream.of(settings.bridgeSubnet(), settings.bridgeSubnetIpv6())
                .filter(subnet -> !subnet.isEmpty())
                .toList();
    }

    JsonNode configuration() {
        ObjectNode list = Json.object().put("cniVersion", "0.4.0").put("name", name);
        ArrayNode plugins = list.putArray("plugins");
        ObjectNode addresses = plugins.addObject()
                .put("type", "bridge")
                .put("bridge", name)
                .put("isGateway", true)
                .put("forceAddress", true)
                .put("hairpinMode", true)
                .putObject("ipam")
                .put("type", "host-local");
        for (String subnet : subnets) {
            addresses.withArrayProperty("ranges").addArray().addObject().put("subnet", subnet);
            addresses.withArrayProperty("routes").addObject().put("dst", subnet.contains(":") ? "::/0" : "0.0.0.0/0");
        }
        plugins.addObject().put("type", "firewall").put("iptablesAdminChainName", ADMIN_CHAIN);
        plugins.addObject().put("type", "portmap").putObject("capabilities").put("portMappings", true);
        return list;
    }

    /**
     * Adds the rules that all of the bridge's groups share, unless they are there. The bridge plug-in's own masquerading
     * is not used: it leaves its rules behind if the namespace has gone first.
     */
    synchronized void ensureSharedRules() throws IOException {
        for (String subnet : subnets) {
            String program = subnet.contains(":") ? "ip6tables" : "iptables";
            ensure(program, "nat", "POSTROUTING -s %s ! -o %s -j MASQUERADE".formatted(subnet, name));
            // Without this, the reply from a neighbour's mapped port would cross the bridge untranslated.
            ensure(
                    program,
                    "nat",
                    "POSTROUTING -s %s -d %s -m conntrack --ctstate DNAT -j MASQUERADE".formatted(subnet, subnet));
            // The firewall plug-in lets only replies in.
            NetworkCommand.run(program, "-w", "-N", ADMIN_CHAIN);
            ensure(program, "filter", "%s -d %s -o %s -j ACCEPT".formatted(ADMIN_CHAIN, subnet, name));
        }
    }

    private static void ensure(String program, String table, String rule) throws IOException {
        if (NetworkCommand.run(String.join(" ", program, "-w -t", table, "-C", rule)
                                .split(" "))
                        .exitCode()
                != 0) {
            NetworkCommand.run(String.join(" ", program, "-w -t", table, "-A", rule)
                            .split(" "))
                    .requireSuccess();
        }
    }
}
