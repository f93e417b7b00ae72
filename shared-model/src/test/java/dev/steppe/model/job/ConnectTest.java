package dev.steppe.model.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectTest {
    private static final String BRIDGE = "'Networks': [{'Mode': 'bridge', 'DynamicPorts': [{'Label': 'open'}]}],";

    private final Problems problems = new Problems();

    @Test
    void aSidecarGetsATaskAndPortsAndAJobThatIsReadBackStaysTheSame() {
        Job job = read(BRIDGE, """
                'Checks': [{'Type': 'http', 'Path': 'health?full', 'Expose': true, 'Interval': 1000000000, 'Timeout': 1000000000}],
                'Connect': {'sidecarservice': {'Proxy': null}, 'SidecarTask': {'Resources': {'MemoryMB': 64}, 'KillTimeout': 9000000000}}""");
        TaskGroup group = job.taskGroups().getFirst();
        Task proxy = group.task("connect-proxy-shop").orElseThrow();

        assertThat(problems.errors()).isEmpty();
        assertThat(List.of(proxy.resources().cpu(), proxy.resources().memoryMb()))
                .containsExactly(250, 64);
        assertThat(proxy.killTimeout()).hasSeconds(9);
        assertThat(group.networks().getFirst().allPorts())
                .extracting(Network.Port::label)
                .containsExactly("open", "connect-check-shop-0", "connect-proxy-shop");
        assertThat(Sidecar.allOf(group).getFirst().exposed())
                .containsExactly(new Connect.ExposedPath("/health", "http", 0, "connect-check-shop-0"));

        Problems again = new Problems();
        assertThat(JobReader.read(Json.parse(Json.bytes(job)), again)).isEqualTo(job);
        assertThat(again.warnings()).isEqualTo(problems.warnings());
    }

    @Test
    void aTaskThatClaimsToBeASidecarCannotRunItsOwnCommand() {
        Job job = read(BRIDGE, "'Connect': {'SidecarService': {}}");
        Job forged = job.mapGroups(group -> group.withTasks(group.tasks().stream()
                .map(task -> Sidecar.isRunBy(task) ? task.withConfig(Map.of("command", "sh")) : task)
                .toList()));

        assertThat(JobReader.read(Json.parse(Json.bytes(forged)), problems)).isEqualTo(job);
        assertThat(problems.warningText()).contains("the task is dropped");
    }

    @Test
    void envoysSettingsAreWarnedOfByName() {
        read(BRIDGE, """
                'Connect': {'SidecarTask': {'Config': {'image': 'envoy'}, 'Env': {'LD_PRELOAD': 'x'}},
                            'SidecarService': {'Proxy': {'Config': {'envoy_stats_tags': []}, 'TransparentProxy': {'UID': '101'}}}}""");

        assertThat(problems.errors()).isEmpty();
        assertThat(problems.warnings().stream()
                        .filter(it -> it.contains("Envoy"))
                        .toList()
                        .toString())
                .contains("image", "LD_PRELOAD", "envoy_stats_tags", "UID");
    }

    @Test
    void aSidecarNeedsANetworkOfTheGroupsOwn() {
        read("", "'Connect': {'SidecarService': {}}");

        assertThat(problems.errors()).singleElement().asString().contains("mode = \"bridge\"");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'Native': true               | use a sidecar_service
            'Gateway': {'Mesh': {}}      | run a proxy such as Traefik
            'SidecarTask': {}            | needs a sidecar_service
            'SidecarService': {'Port': 'opn'} | did you mean
            """)
    void whatCannotRunIsRefusedWithWhatToUse(String connect, String advice) {
        read(BRIDGE, "'Connect': {" + connect + "}");

        assertThat(problems.errorText()).containsIgnoringCase(advice);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'Upstreams': [{'DestinationName': 'a\\n  bind :1', 'LocalBindPort': 1}]                   | DestinationName
            'Upstreams': [{'DestinationName': 'a'}]                                                   | LocalBindPort
            'Upstreams': [{'DestinationName': 'a', 'LocalBindPort': 1, 'LocalBindAddress': '::1%x y'}] | LocalBindAddress
            'Upstreams': [{'DestinationName': 'a', 'LocalBindSocketPath': '/alloc/tmp/../../secrets/x'}] | LocalBindSocketPath
            'Upstreams': [{'DestinationName': 'a', 'LocalBindPort': 1}, {'DestinationName': 'b', 'LocalBindPort': 1}] | listens there
            'Upstreams': [{'DestinationName': 'a', 'LocalBindPort': 1, 'DestinationPeer': 'b'}]       | peering
            'LocalServiceAddress': 'example.com'                                                      | LocalServiceAddress
            'Expose': {'Paths': [{'Path': '/a } or TRUE', 'ListenerPort': 'open'}]}                   | cannot be exposed
            'TransparentProxy': {'ExcludeUIDs': ['0 -j DROP']}                                        | ExcludeUIDs
            'TransparentProxy': {'ExcludeOutboundCIDRs': ['10.0.0.0/33']}                             | ExcludeOutboundCIDRs
            'TransparentProxy': {'ExcludeInboundPorts': ['closed']}                                   | ExcludeInboundPorts
            """)
    void nothingMalformedReachesAProxyOrAFirewall(String proxy, String complaint) {
        read(BRIDGE, "'Connect': {'SidecarService': {'Proxy': {" + proxy + "}}}");

        assertThat(problems.errorText()).contains(complaint);
    }

    private Job read(String network, String service) {
        String json = """
                {'ID': 'shop', 'TaskGroups': [{'Name': 'g', %s 'Services': [{'Name': '${NOMAD_JOB_NAME}', 'PortLabel': '80', %s}],
                 'Tasks': [{'Name': 't', 'Driver': 'raw_exec', 'Config': {'command': 'x'}}]}]}""".formatted(network, service);
        return JobReader.read(Json.MAPPER.readTree(json.replace('\'', '"')), problems);
    }
}
