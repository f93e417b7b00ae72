package dev.steppe.model.job.internal;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.TaskGroup;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The rules for a group's networks and ports. */
final class NetworkValidator {
    private static final int MAX_CNI_ARGUMENTS = 32;
    private static final Set<String> AGENTS_CNI_ARGUMENTS =
            Set.of("NOMAD_ALLOC_ID", "NOMAD_GROUP_NAME", "NOMAD_JOB_ID", "NOMAD_NAMESPACE", "NOMAD_REGION");
    private static final String CHOOSE_ADDRESS = "choose a port's address with host_network";

    private final Set<String> labels = new HashSet<>();
    private final Set<String> staticPorts = new HashSet<>();
    private int ports;

    private NetworkValidator() {}

    static void check(TaskGroup group, Problems here) {
        NetworkValidator rules = new NetworkValidator();
        here.require(group.networks().size() <= 1, "Networks", "a group can have only one network block");
        here.each("Networks", group.networks(), rules::checkNetwork);
        here.each("Tasks", group.tasks(), (task, at) -> {
            rules.labels.clear(); // in the old form, each task has its own labels
            at.at("Resources").each("Networks", task.resources().networks(), rules::checkTaskNetwork);
        });
        here.require(
                rules.ports <= Limits.PORTS_PER_GROUP,
                "Networks",
                "a group can have at most " + Limits.PORTS_PER_GROUP + " ports");
    }

    private void checkTaskNetwork(Network network, Problems here) {
        String why = "only the group's network block sets it";
        checkNetwork(network, here);
        here.ignoredIf(!Set.of("", "host").contains(network.mode()), "Mode", why);
        here.ignoredIf(!network.hostname().isEmpty(), "Hostname", why);
        here.ignoredIf(network.dns() != null, "DNS", why);
        here.ignoredIf(network.cni() != null, "CNI", why);
    }

    private void checkNetwork(Network network, Problems here) {
        String mode = network.mode();
        here.require(
                Set.of("", "host", "bridge", "none").contains(mode)
                        || (mode.startsWith(GroupNetworkRules.CNI_PREFIX)
                                && GroupNetworkRules.CNI_NAME
                                        .matcher(mode.substring(GroupNetworkRules.CNI_PREFIX.length()))
                                        .matches()),
                "Mode",
                Problems.quote(mode) + " is not a network mode; use host, bridge, none or cni/NAME");
        if (network.cni() != null) {
            here.ignoredIf(
                    Set.of("", "host", "none").contains(mode),
                    "CNI",
                    "only bridge and cni/NAME networks take arguments");
            checkArguments(network.cni().args(), here.at("CNI"));
        }
        here.ignoredIf(!network.device().isEmpty(), "Device", CHOOSE_ADDRESS);
        here.ignoredIf(!network.cidr().isEmpty(), "CIDR", CHOOSE_ADDRESS);
        here.ignoredIf(!network.ip().isEmpty(), "IP", CHOOSE_ADDRESS);
        if (network.megabits() != 0) {
            here.at("MBits").warn("has no effect, other than to count against a quota");
        }
        here.each("ReservedPorts", network.reservedPorts(), (port, at) -> {
            checkPort(port, at);
            at.requireRange("Value", port.value(), 1, 65_535);
            at.require(
                    staticPorts.add(port.hostNetwork() + ":" + port.value()),
                    "Value",
                    "static port " + port.value() + " is already reserved in this group");
        });
        here.each("DynamicPorts", network.dynamicPorts(), (port, at) -> {
            checkPort(port, at);
            at.ignoredIf(port.value() != 0, "Value", "a dynamic port's number is chosen on its node");
        });
    }

    private static void checkArguments(Map<String, String> arguments, Problems here) {
        here.require(arguments.size() <= MAX_CNI_ARGUMENTS, "Args", "at most " + MAX_CNI_ARGUMENTS + " are allowed");
        arguments.forEach((name, value) -> {
            here.at("Args")
                    .require(
                            !name.isEmpty()
                                    && Network.Cni.VALUE.matcher(name).matches()
                                    && Network.Cni.VALUE.matcher(value).matches(),
                            name,
                            "a name or a value has at most 1024 characters, and no ; or =");
            here.at("Args")
                    .require(!AGENTS_CNI_ARGUMENTS.contains(name), name, "the agent sets this argument; leave it out");
        });
    }

    private void checkPort(Network.Port port, Problems here) {
        ports++;
        JobValidator.checkUniqueName(port.label(), "port label", labels, here.at("Label"));
        here.requireRange("To", port.to(), -1, 65_535);
    }
}
