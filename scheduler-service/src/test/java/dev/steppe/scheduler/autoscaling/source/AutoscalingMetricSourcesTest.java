package dev.steppe.scheduler.autoscaling.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.GroupUsage;
import dev.steppe.model.version.SoftwareRelease;
import dev.steppe.scheduler.autoscaling.TestScalingPolicies;
import dev.steppe.scheduler.autoscaling.policy.AutoscalerSettings;
import dev.steppe.scheduler.autoscaling.policy.AutoscalingMetricReading;
import dev.steppe.scheduler.autoscaling.policy.ScalingMetric;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.testing.TestLeader;
import dev.steppe.scheduler.workload.usage.PresentUsage;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is asked of Prometheus and of agents, and what comes of poor answers, against a stand-in on loopback. */
class AutoscalingMetricSourcesTest {
    private static final Instant NOW = Instant.ofEpochSecond(1_000);
    private static final ScalingMetric.PromQl QUERY =
            new ScalingMetric.PromQl("sum(x{a=\"b&step=9\"})", Duration.ofMinutes(1));

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private HttpServer server;
    private volatile int status = 200;
    private volatile String body = "";

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aQueryGoesToTheOperatorsPathWithItsCredentialsAndStaysText() {
        body = matrix("{'values': [[998, '1'], [999, 'NaN'], [1000, '2.5']]}");

        assertThat(ask()).isEqualTo(new AutoscalingMetricReading(List.of(1.0, 2.5), true, ""));
        assertThat(requests)
                .singleElement()
                .asString()
                .contains("/prom/api/v1/query_range", "Basic dXNlcjpzZWNyZXQ=", "[tenant]")
                .contains(
                        "query=sum%28x%7Ba%3D%22b%26step%3D9%22%7D%29&start=1970-01-01T00:15:40Z&end=1970-01-01T00:16:40Z&step=1&");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                      | gives no data
            {'values': [[990, '1']]}                                | stale: it ended 10 s ago
            {'values': [[999, '1'], [1000, 'NaN']]}                 | is "NaN"
            {'values': [[1000, '+Inf']]}                            | is "+Inf"
            {'values': [[1000, {}]]}                                | the metric is ""
            {'values': [7]}                                         | stale
            {'values': [[1000, '1']]}, {'values': [[1000, '2']]}    | 2 series
            """)
    void aPoorMetricIsAFault(String series, String fault) {
        body = matrix(series);

        assertThat(ask())
                .satisfies(it -> assertThat(it.points()).isEmpty())
                .extracting(AutoscalingMetricReading::fault)
                .asString()
                .contains(fault);
    }

    @Test
    void soIsAPoorAnswerWhichNeverShowsTheAddress() {
        body =
                "{'status': 'success', 'warnings': ['a store is down'], 'data': {'result': [{'values': [[1000, '1']]}]}}";
        assertThat(ask())
                .isEqualTo(new AutoscalingMetricReading(List.of(1.0), false, "Prometheus warns: \"a store is down\""));
        body = " ".repeat(2 << 20);
        assertThat(ask().fault()).contains("sent over 1048576 bytes");
        status = 400;
        body = "{'status': 'error', 'error': 'parse error'}";
        assertThat(ask().fault()).isEqualTo("Prometheus refused the query: \"parse error\"");
        status = 307;
        body = "<html>";
        requests.clear();
        assertThat(ask().fault()).contains("status 307");
        assertThat(requests).hasSize(1);
    }

    @Test
    void aRemarkAmongTheWarningsLeavesTheReadingWholeAndHidesNoRealWarning() {
        String answer = "{'status': 'success', 'warnings': [%s], 'data': {'result': [{'values': [[1000, '1']]}]}}";
        String remark = "'PromQL info: metric might not be a counter'";

        body = answer.formatted(remark);
        assertThat(ask()).isEqualTo(new AutoscalingMetricReading(List.of(1.0), true, ""));
        body = answer.formatted(remark + ", 'a store is down'");
        assertThat(ask())
                .isEqualTo(new AutoscalingMetricReading(List.of(1.0), false, "Prometheus warns: \"a store is down\""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "prometheus:9090",
                "ftp://user:secret@127.0.0.1",
                "http://user:secret@",
                "http://127.0.0.1/?a=secret"
            })
    void aMalformedAddressStopsTheStartWithoutRepeatingIt(String url) {
        assertThatThrownBy(() -> new PrometheusClient(new AutoscalerSettings(true, url, Map.of(), null)).close())
                .isInstanceOf(StartupException.class)
                .hasMessageNotContaining("secret");
    }

    @Test
    void aNodeThatGivesNoFiguresIsAFaultAndNoOtherMaySpeakForIt() throws InterruptedException {
        TestLeader cluster = new TestLeader();
        cluster.join(SampleData.node("node-1").withHttpAddr(address()));
        cluster.join(SampleData.node("node-2"));
        cluster.register(TestScalingPolicies.job(2, ""));
        cluster.writer.change(tx ->
                List.of(1, 2).forEach(n -> tx.put(SampleData.allocation(tx, "shop", n, "node-" + n))));
        cluster.live("shop").forEach(it -> cluster.report(it, ClientStatus.RUNNING));
        ScalingPolicy policy = cluster.state()
                .scalingPolicies()
                .ofGroup(SampleData.key("shop"), "web")
                .orElseThrow();
        body = Json.MAPPER.writeValueAsString(new GroupUsage(
                Map.of("shop-1", new GroupUsage.Figures(40, 0, 0), "shop-2", new GroupUsage.Figures(0, 0, 0))));

        try (AgentUsageClient agents = new AgentUsageClient(
                new PresentUsage(UsageSettings.DEFAULTS, cluster.writer), "secret", ClientTlsContextSource.PLAIN)) {
            GroupUsageSamples survey = agents.fetchUsage(
                    ScalingTargetGroup.of(cluster.state(), policy).orElseThrow(), NOW);

            assertThat(survey.read(
                            new ScalingMetric.Usage("", ScalingMetric.Aggregation.AVG, ScalingMetric.UsageKind.CPU)))
                    .isEqualTo(new AutoscalingMetricReading(
                            List.of(40.0),
                            false,
                            "1 of 2 nodes gave no figures, such as \"node-2\": \"it has no agent to ask\""));
        }
    }

    @Test
    void onlyAnAgentOfTheFirstReleaseIsAskedAndOneWhoseReportsStopIsAFault() throws InterruptedException {
        TestLeader cluster = new TestLeader();
        cluster.join(SampleData.node("old").withHttpAddr(address()));
        cluster.join(SampleData.node("new")
                .withHttpAddr(address())
                .withAttributes(Map.of(Node.RELEASE, SoftwareRelease.CURRENT.text())));
        cluster.register(TestScalingPolicies.job(
                2,
                "evaluation_interval = '2s';" + TestScalingPolicies.check("load", "", "target-value", "target = 1")));
        cluster.writer.change(tx -> {
            tx.put(SampleData.allocation(tx, "shop", 1, "old"));
            tx.put(SampleData.allocation(tx, "shop", 2, "new"));
        });
        cluster.live("shop").forEach(it -> cluster.report(it, ClientStatus.RUNNING));
        ScalingTargetGroup group = ScalingTargetGroup.of(
                        cluster.state(),
                        cluster.state()
                                .scalingPolicies()
                                .ofGroup(SampleData.key("shop"), "web")
                                .orElseThrow())
                .orElseThrow();
        body = Json.MAPPER.writeValueAsString(new GroupUsage(Map.of("shop-1", new GroupUsage.Figures(40, 0, 0))));
        PresentUsage pushed = new PresentUsage(UsageSettings.DEFAULTS, cluster.writer);
        var mean = new ScalingMetric.Usage("", ScalingMetric.Aggregation.AVG, ScalingMetric.UsageKind.CPU);
        cluster.writer.advance(Duration.ofHours(1));
        pushed.begin(cluster.state());

        try (AgentUsageClient agents = new AgentUsageClient(pushed, "secret", ClientTlsContextSource.PLAIN)) {
            assertThat(agents.fetchUsage(group, NOW).read(mean))
                    .as("a new leader waits, and does not scale in")
                    .isEqualTo(new AutoscalingMetricReading(List.of(40.0), false, ""));

            Duration next = pushed.record(
                    cluster.state(),
                    "new",
                    Map.of("shop-1", new GroupUsage.Figures(0, 9, 9), "shop-2", new GroupUsage.Figures(20, 400, 64)));
            assertThat(next).hasSeconds(2);
            assertThat(pushed.byNamespace()).isEqualTo(Map.of("default", new PresentUsage.Use(400, 64, 1)));
            assertThat(agents.fetchUsage(group, NOW).read(mean)).isEqualTo(AutoscalingMetricReading.of(30));

            cluster.writer.advance(Duration.ofMinutes(1));
            assertThat(pushed.byNamespace()).isEmpty();
            assertThat(agents.fetchUsage(group, NOW).read(mean).fault())
                    .isEqualTo("1 of 2 nodes gave no figures, such as \"new\": its reports have stopped");
        }
        assertThat(requests).as("one for each reading, to the old agent").hasSize(3);
    }

    private AutoscalingMetricReading ask() {
        String url = "http://user:secret@" + address() + "/prom/";
        try (PrometheusClient prometheus =
                new PrometheusClient(new AutoscalerSettings(true, url, Map.of("X-Scope-OrgID", "tenant"), null))) {
            AutoscalingMetricReading reading = prometheus.read(QUERY, NOW);
            assertThat(reading.fault()).doesNotContain("127.0.0.1", "secret");
            return reading;
        }
    }

    private String address() {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.add(exchange.getRequestURI() + " "
                    + exchange.getRequestHeaders().values() + " "
                    + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            byte[] bytes = body.replace('\'', '"').getBytes(UTF_8);
            exchange.getResponseHeaders().add("Location", "/elsewhere");
            exchange.sendResponseHeaders(status, bytes.length);
            exchange.getResponseBody().write(bytes);
        }
    }

    private static String matrix(String series) {
        return "{'status': 'success', 'data': {'resultType': 'matrix', 'result': [" + series + "]}}";
    }
}
