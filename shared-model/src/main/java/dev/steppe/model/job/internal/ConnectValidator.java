package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Connect;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.TransparentProxy;
import dev.steppe.model.mesh.Intention;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The rules for the {@code connect} blocks of a group. Whatever reaches a proxy's configuration is held to a pattern. */
final class ConnectValidator {
    private static final int MAX_SIDECARS = 16;
    private static final int MAX_ENTRIES = 256;
    private static final Pattern PATH = Pattern.compile("/[\\w./~%:@!&*+,;=-]{0,1023}");
    private static final Pattern SOCKET = Pattern.compile("/alloc/(tmp|data)/\\w[\\w.-]{0,63}");
    private static final String ENVOY = "it is a setting of Envoy, and the sidecar is HAProxy";

    private final TaskGroup group;
    private final Set<String> services = new HashSet<>();
    private final Set<String> listeners = new HashSet<>();
    private boolean transparent;

    private ConnectValidator(TaskGroup group) {
        this.group = group;
    }

    static void check(TaskGroup group, Problems here) {
        ConnectValidator rules = new ConnectValidator(group);
        here.each("Services", group.services(), rules::checkService);
        here.require(
                rules.services.size() <= MAX_SIDECARS,
                "Services",
                "a group can have at most " + MAX_SIDECARS + " sidecars");
        here.each(
                "Tasks",
                group.tasks(),
                (task, inTask) -> inTask.each("Services", task.services(), (service, at) -> {
                    if (!service.connect().isEmpty()
                            && isSupported(Connect.read(service, at.at("Connect")), at.at("Connect"))) {
                        at.at("Connect")
                                .error(
                                        "only a group's service can have a sidecar; move the service block to the group");
                    }
                    checkExposedChecks(service, false, at);
                }));
    }

    private void checkService(Service service, Problems here) {
        checkExposedChecks(service, !service.connect().isEmpty(), here);
        if (service.connect().isEmpty()) {
            return;
        }
        Connect connect = Connect.read(service, new Problems());
        Sidecar sidecar = Sidecar.of(service).orElse(null);
        if (!isSupported(connect, here.at("Connect"))) {
            return;
        }
        if (sidecar == null) {
            here.at("Connect").error("needs a sidecar_service block, which may be empty");
            return;
        }
        String mode = GroupNetworkRules.modeOf(group);
        here.require(
                mode.equals(GroupNetworkRules.BRIDGE) || mode.startsWith(GroupNetworkRules.CNI_PREFIX),
                "Connect",
                "a sidecar needs a network of the group's own; set mode = \"bridge\" in its network block");
        here.require(
                !service.name().contains("${"),
                "Name",
                "is the service's identity in the mesh, so its only variables can be NOMAD_JOB_NAME, NOMAD_JOB_ID, NOMAD_GROUP_NAME and NOMAD_NAMESPACE");
        here.require(
                services.add(sidecar.service()), "Name", "another service of this name has a sidecar in this group");
        here.require(
                !sidecar.servicePort().contains("${"),
                "PortLabel",
                "must be a label or a number, since the service has a sidecar");
        Problems block = here.at("Connect").at("SidecarService");
        requireLabel(sidecar.portLabel(), "Port", block);
        checkProxy(sidecar, block.at("Proxy"));
        Connect.SidecarTask task = connect.sidecarTask();
        if (task != null) {
            Problems at = here.at("Connect").at("SidecarTask");
            at.ignoredIf(!task.driver().isEmpty(), "Driver", ENVOY);
            at.ignoredIf(!task.user().isEmpty(), "User", ENVOY);
            at.ignoredIf(!task.killSignal().isEmpty(), "KillSignal", ENVOY);
            task.config().keySet().forEach(key -> at.at("Config").ignoredIf(true, key, ENVOY));
            task.env().keySet().forEach(key -> at.at("Env").ignoredIf(true, key, ENVOY));
        }
    }

    private static boolean isSupported(Connect connect, Problems here) {
        here.require(
                !connect.isNative(),
                "Native",
                "Connect-native tasks are not supported; use a sidecar_service, with upstreams or transparent_proxy");
        here.require(
                connect.gateway().isEmpty(),
                "Gateway",
                "gateways are not supported; to let traffic in, run a proxy such as Traefik or nginx in a group with a"
                        + " sidecar_service and upstreams, and call services outside the mesh directly");
        return !connect.isNative() && connect.gateway().isEmpty();
    }

    private static void checkExposedChecks(Service service, boolean hasSidecar, Problems here) {
        here.each("Checks", service.checks(), (check, at) -> {
            if (!check.expose()) {
                return;
            }
            at.require(hasSidecar, "Expose", "needs a sidecar_service in the service's connect block");
            at.ignoredIf(hasSidecar && !Sidecar.isExposed(check), "Expose", "only http and grpc checks can be exposed");
            at.require(
                    !check.protocol().equalsIgnoreCase("https") && !check.grpcUseTls(),
                    "Expose",
                    "a check that uses TLS cannot be exposed");
        });
    }

    private void checkProxy(Sidecar sidecar, Problems here) {
        Connect.Proxy proxy = sidecar.proxy();
        requireAddress(proxy.localServiceAddress(), "LocalServiceAddress", here);
        here.requireRange("LocalServicePort", proxy.localServicePort(), 0, 65_535);
        proxy.config().keySet().forEach(key -> here.at("Config").ignoredIf(true, key, ENVOY));
        here.require(proxy.upstreams().size() <= MAX_ENTRIES, "Upstreams", "at most " + MAX_ENTRIES + " are allowed");
        here.each("Upstreams", proxy.upstreams(), this::checkUpstream);
        here.require(
                sidecar.exposed().size() <= MAX_ENTRIES, "Expose", "at most " + MAX_ENTRIES + " paths are allowed");
        here.at("Expose").each("Paths", sidecar.exposed(), (path, at) -> {
            at.require(
                    PATH.matcher(path.path()).matches(),
                    "Path",
                    Problems.quote(path.path())
                            + " cannot be exposed; a path begins with a slash, and has no spaces, quotes or variables");
            at.require(
                    Set.of("", "http", "http2", "grpc").contains(path.protocol().toLowerCase(Locale.ROOT)),
                    "Protocol",
                    "must be http or http2");
            at.requireRange(
                    "LocalPathPort", path.localPathPort(), sidecar.servicePort().isEmpty() ? 1 : 0, 65_535);
            requireLabel(path.listenerPort(), "ListenerPort", at);
        });
        if (proxy.transparentProxy() != null) {
            checkTransparent(proxy.transparentProxy(), here.at("TransparentProxy"));
        }
    }

    private void checkUpstream(Connect.Upstream upstream, Problems here) {
        here.require(
                Intention.SERVICE_NAME.matcher(upstream.destination()).matches(),
                "DestinationName",
                Problems.quote(upstream.destinationName())
                        + " is not a service's name: use at most 63 letters, digits and inner dashes");
        String socket = upstream.localBindSocketPath();
        if (socket.isEmpty()) {
            here.requireRange("LocalBindPort", upstream.localBindPort(), 1, 65_535);
            requireAddress(upstream.localBindAddress(), "LocalBindAddress", here);
            here.ignoredIf(
                    !upstream.localBindSocketMode().isEmpty(),
                    "LocalBindSocketMode",
                    "it needs a local_bind_socket_path");
        } else {
            here.require(
                    SOCKET.matcher(socket).matches(),
                    "LocalBindSocketPath",
                    "must be a file in /alloc/tmp or /alloc/data, which the tasks share");
            here.require(
                    upstream.localBindSocketMode().matches("(0?[0-7]{3})?"),
                    "LocalBindSocketMode",
                    "must be an octal mode, such as 0666");
            here.require(
                    upstream.localBindPort() == 0,
                    "LocalBindPort",
                    "cannot be set together with local_bind_socket_path");
        }
        here.require(
                listeners.add(socket.isEmpty() ? upstream.bindAddress() + ":" + upstream.localBindPort() : socket),
                socket.isEmpty() ? "LocalBindPort" : "LocalBindSocketPath",
                "another upstream of this group listens there");
        here.require(
                upstream.destinationPeer().isEmpty(),
                "DestinationPeer",
                "peering is not supported; a mesh is one region");
        here.require(
                Set.of("", "service").contains(upstream.destinationType()),
                "DestinationType",
                "prepared queries are not supported; name a service");
        SecretsValidator.warnUnlessDefault(upstream.destinationNamespace(), here.at("DestinationNamespace"));
        SecretsValidator.warnUnlessDefault(upstream.destinationPartition(), here.at("DestinationPartition"));
        here.ignoredIf(
                !Set.of("", "none").contains(upstream.meshGateway().mode()),
                "MeshGateway",
                "sidecars call each other directly");
        upstream.config().keySet().forEach(key -> here.at("Config").ignoredIf(true, key, ENVOY));
    }

    private void checkTransparent(TransparentProxy proxy, Problems here) {
        if (transparent) {
            here.error("only one sidecar of a group can be transparent");
        }
        transparent = true;
        here.ignoredIf(!proxy.uid().isEmpty(), "UID", ENVOY);
        here.ignoredIf(proxy.noDns(), "NoDNS", "give the network a dns block to use other name servers");
        here.requireRange("OutboundPort", proxy.outboundPort(), 0, 65_535);
        here.require(
                Stream.of(
                                proxy.excludeInboundPorts(),
                                proxy.excludeOutboundPorts(),
                                proxy.excludeOutboundCidrs(),
                                proxy.excludeUids())
                        .allMatch(list -> list.size() <= MAX_ENTRIES),
                "Exclude",
                "each list can have at most " + MAX_ENTRIES + " entries");
        for (String port : proxy.excludeInboundPorts()) {
            if (port.matches("\\d{1,5}")) {
                here.requireRange("ExcludeInboundPorts", Integer.parseInt(port), 1, 65_535);
            } else {
                requireLabel(port, "ExcludeInboundPorts", here);
            }
        }
        proxy.excludeOutboundPorts().forEach(port -> here.requireRange("ExcludeOutboundPorts", port, 1, 65_535));
        proxy.excludeUids()
                .forEach(uid -> here.require(
                        uid.matches("\\d{1,9}"), "ExcludeUIDs", Problems.quote(uid) + " is not a user's number"));
        for (String cidr : proxy.excludeOutboundCidrs()) {
            String[] parts = cidr.split("/", 2);
            here.require(
                    isAddress(parts[0])
                            && (parts.length == 1
                                    || (parts[1].matches("\\d{1,3}")
                                            && Integer.parseInt(parts[1]) <= (cidr.contains(":") ? 128 : 32))),
                    "ExcludeOutboundCIDRs",
                    Problems.quote(cidr) + " is not a network such as 10.0.0.0/8");
        }
    }

    private void requireLabel(String label, String field, Problems here) {
        List<String> labels = group.networks().stream()
                .flatMap(network -> network.allPorts().stream())
                .map(Network.Port::label)
                .toList();
        here.require(
                labels.contains(label) || group.networks().isEmpty(),
                field,
                "port label " + Problems.quote(label) + " does not exist in the network block"
                        + Spelling.didYouMean(label, labels));
    }

    private static void requireAddress(String address, String field, Problems here) {
        here.require(address.isEmpty() || isAddress(address), field, Problems.quote(address) + " is not an IP address");
    }

    private static boolean isAddress(String text) {
        try {
            return text.matches("\\d+(\\.\\d+){3}|[\\p{XDigit}.]*:[\\p{XDigit}:.]+")
                    && InetAddress.ofLiteral(text) != null;
        } catch (IllegalArgumentException _) {
            return false;
        }
    }
}
