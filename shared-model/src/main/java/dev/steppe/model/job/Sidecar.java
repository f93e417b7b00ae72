package dev.steppe.model.job;

import dev.steppe.model.Problems;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The proxy of one service in the mesh, as its running task depends on it.
 *
 * @param service the service's name in lower case, which is its identity in the mesh
 * @param task the task that runs the proxy
 * @param portLabel the port at which other sidecars call
 * @param servicePort the label or number of the port at which the service listens; empty if it only calls others
 * @param exposed the paths that the proxy block opens, and those of the checks that ask for it
 */
public record Sidecar(
        String service,
        String task,
        String portLabel,
        String servicePort,
        Connect.Proxy proxy,
        List<Connect.ExposedPath> exposed) {
    /** The {@code Kind} of a sidecar's task is this and its service. */
    public static final String KIND_PREFIX = "connect-proxy:";

    /** The attribute of a node that can run sidecars. */
    public static final String PROXY_VERSION = "connect.haproxy.version";

    public static final int DEFAULT_OUTBOUND_PORT = 15_001;

    public static List<Sidecar> allOf(TaskGroup group) {
        return group.services().stream()
                .flatMap(service -> of(service).stream())
                .toList();
    }

    public static Optional<Sidecar> of(Service service) {
        if (service.connect().isEmpty()) {
            return Optional.empty();
        }
        Connect connect = Connect.read(service, new Problems());
        Connect.SidecarService given = connect.sidecarService();
        if (given == null) {
            return Optional.empty();
        }
        String usual = "connect-proxy-" + service.name();
        Connect.SidecarTask task = connect.sidecarTask();
        Connect.Proxy proxy = given.proxy();
        Stream<Connect.ExposedPath> checks =
                service.checks().stream().filter(Sidecar::isExposed).map(Sidecar::pathOf);
        return Optional.of(new Sidecar(
                service.name().toLowerCase(Locale.ROOT),
                task == null || task.name().isEmpty() ? usual : task.name(),
                given.port().isEmpty() ? usual : given.port(),
                proxy.localServicePort() > 0 ? String.valueOf(proxy.localServicePort()) : service.portLabel(),
                proxy,
                Stream.concat(proxy.expose().paths().stream(), checks).toList()));
    }

    /** The services whose sidecars the group runs. This is cheaper than {@link #allOf}. */
    public static Stream<String> servicesOf(TaskGroup group) {
        return group.tasks().stream()
                .filter(Sidecar::isRunBy)
                .map(task -> task.kind().substring(KIND_PREFIX.length()));
    }

    public static boolean isRunBy(Task task) {
        return task.kind().startsWith(KIND_PREFIX);
    }

    public static boolean isExposed(ServiceCheck check) {
        return check.expose() && Set.of("http", "grpc").contains(check.type().toLowerCase(Locale.ROOT));
    }

    /** The name under which the catalogue lists a service's sidecars. */
    public static String catalogName(String service) {
        return service + "-sidecar-proxy";
    }

    private static Connect.ExposedPath pathOf(ServiceCheck check) {
        return check.type().equalsIgnoreCase("grpc")
                ? new Connect.ExposedPath("/grpc.health.v1.Health/Check", "http2", 0, check.portLabel())
                : new Connect.ExposedPath(
                        "/" + check.path().replaceFirst("^/", "").split("\\?", 2)[0], "http", 0, check.portLabel());
    }
}
