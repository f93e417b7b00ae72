package dev.steppe.agent.hooks.mesh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.MeshService;
import dev.steppe.model.protocol.MeshState;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SidecarRoutesTest {
    private static final List<MeshService> SERVICES = List.of(
            new MeshService("api", "default", "240.0.0.1", 1), new MeshService("bank", "default", "240.0.0.2", 1));

    private final Sidecar sidecar = Sidecar.allOf(
                    TestAssignments.service("""
                    'Networks': [{'Mode': 'bridge'}], 'Services': [{'Name': 'shop', 'Connect': {'SidecarService': {'Proxy': {
                      'TransparentProxy': {}, 'Upstreams': [{'DestinationName': 'API', 'LocalBindPort': 1, 'Datacenter': 'dc1'}]}}}}]""", TestAssignments.task("true")).group())
            .getFirst();

    @Test
    void onlyAddressesOfTheNamesOwnerInTheDatacenterAreCalled() {
        SidecarRoutes routes = routes(
                List.of(),
                instance("default", "dc1", "10.0.0.1"),
                instance("default", "dc2", "10.0.0.2"),
                instance("thief", "dc1", "10.0.0.3"),
                instance("default", "dc1", "10.0.0.4; shutdown"));

        assertThat(routes.backends().keySet()).containsExactly("upstream-0");
        assertThat(routes.backends().get("upstream-0").servers().values()).containsExactly("10.0.0.1:20000");
    }

    @Test
    void anExactDestinationCountsForMoreThanAnExactSource() {
        SidecarRoutes routes = routes(List.of(
                intention("shop", "*", true),
                intention("*", "bank", false),
                intention("spy", "*", true),
                intention("*", "shop", false),
                intention("web", "shop", true)));

        assertThat(routes.backends().keySet()).containsExactly("240.0.0.1", "upstream-0");
        assertThat(routes.callers()).isEqualTo(Map.of("*", false, "shop", false, "spy", false, "web", true));
    }

    @Test
    void aLargeServiceIsCalledAtAFewOfItsInstances() {
        ServiceInstance[] many = IntStream.range(1, 200)
                .mapToObj(it -> instance("default", "dc1", "10.0.0." + it))
                .toArray(ServiceInstance[]::new);

        assertThat(routes(List.of(), many).backends().get("upstream-0").servers())
                .hasSize(SidecarRoutes.MAX_SERVERS);
    }

    private SidecarRoutes routes(List<Intention> intentions, ServiceInstance... instances) {
        var mesh = LocalMesh.MeshView.of(new MeshState(1, "ca", true, intentions, SERVICES));
        return SidecarRoutes.of(
                sidecar, "own", mesh, service -> service.equals("api") ? Stream.of(instances) : Stream.empty());
    }

    private static Intention intention(String source, String destination, boolean allow) {
        return new Intention(source, destination, allow ? Intention.Action.ALLOW : Intention.Action.DENY, "", 1, 1);
    }

    private static ServiceInstance instance(String namespace, String datacenter, String address) {
        return new ServiceInstance(
                address,
                "api-sidecar-proxy",
                namespace,
                "api",
                "alloc",
                "",
                "n",
                "n",
                datacenter,
                address,
                20_000,
                List.of(),
                Map.of(),
                ServiceHealth.PASSING,
                1,
                1);
    }
}
