package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.job.Connect;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.MeshService;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What changes about a sidecar while it runs: whom it calls, and whom it lets in.
 *
 * @param backends by name: {@code upstream-N} for the job's upstreams, and the virtual address for any other service
 * @param callers whether each source may call; {@link Intention#ANY} stands for all the others
 */
record SidecarRoutes(SortedMap<String, Backend> backends, SortedMap<String, Boolean> callers) {
    /** The most instances of one service that a sidecar spreads its connections over. */
    static final int MAX_SERVERS = 64;

    private static final String UPSTREAM = "upstream-";

    /** @param servers each one's {@code ADDRESS:PORT}, by its name in the proxy */
    record Backend(String service, SortedMap<String, String> servers) {}

    /** @param healthy gives the sidecars of a service that take traffic */
    static SidecarRoutes of(
            Sidecar sidecar,
            String allocationId,
            LocalMesh.MeshView mesh,
            Function<String, Stream<ServiceInstance>> healthy) {
        SortedMap<String, Backend> backends = new TreeMap<>();
        List<Connect.Upstream> upstreams = sidecar.proxy().upstreams();
        for (int position = 0; position < upstreams.size(); position++) {
            String datacenter = upstreams.get(position).datacenter();
            String service = upstreams.get(position).destination();
            Stream<ServiceInstance> instances = healthy.apply(service)
                    .filter(it -> datacenter.isEmpty() || it.datacenter().equalsIgnoreCase(datacenter));
            backends.put(upstreamName(position), backendOf(service, instances, mesh, allocationId));
        }
        if (sidecar.proxy().transparentProxy() != null) {
            for (MeshService service : mesh.state().services()) {
                if (mesh.allows(sidecar.service(), service.name())) {
                    backends.put(
                            service.virtualAddress(),
                            backendOf(service.name(), healthy.apply(service.name()), mesh, allocationId));
                }
            }
        }
        SortedMap<String, Boolean> callers = new TreeMap<>();
        Stream<String> named = mesh.state().intentions().stream()
                .filter(it -> it.destination().equals(sidecar.service())
                        || it.destination().equals(Intention.ANY))
                .map(Intention::source);
        Stream.concat(named, Stream.of(Intention.ANY))
                .forEach(source -> callers.put(source, mesh.allows(source, sidecar.service())));
        return new SidecarRoutes(backends, callers);
    }

    static String upstreamName(int position) {
        return UPSTREAM + position;
    }

    static boolean isUpstream(String backend) {
        return backend.startsWith(UPSTREAM);
    }

    /** Anyone can list a service under any name, so an address is taken only from the name's owner, and only as an IP. */
    private static Backend backendOf(
            String service, Stream<ServiceInstance> instances, LocalMesh.MeshView mesh, String allocationId) {
        MeshService claim = mesh.services().get(service);
        List<ServiceInstance> owned = instances
                .filter(it -> !it.allocId().isEmpty() && it.port() > 0)
                .filter(it -> !mesh.state().enforced()
                        || (claim != null && claim.namespace().equals(it.namespace())))
                .toList();
        SortedMap<String, String> servers = new TreeMap<>();
        for (ServiceInstance instance :
                owned.size() > MAX_SERVERS ? ServiceInstance.choose(owned, MAX_SERVERS, allocationId) : owned) {
            try {
                String address = HaproxyConfig.endpoint(instance.address(), instance.port());
                servers.put(address.replaceAll("[\\[\\]:]", "_"), address);
            } catch (IllegalArgumentException _) {
                // No sidecar registered this.
            }
        }
        return new Backend(service, servers);
    }
}
