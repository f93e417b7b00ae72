package dev.steppe.dev;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/**
 * The training run for the JDK's ahead-of-time cache: a short, busy workload on a throwaway cluster. The recorded classes
 * make later starts quicker, and the recorded profiles let the first requests run in well-compiled code.
 */
public final class AotTrainingRun {
    private static final int PASSIVE_NODES = 150;
    private static final int CLIENTS = 8;
    private static final int ROUNDS = 150;
    private static final int PROCESSES = 10;

    private static final String ON_THE_AGENT =
            placementBlock("constraint", "${meta.rack}", "operator = \"is_not_set\"");
    private static final String ON_PASSIVE_NODES =
            placementBlock("constraint", "${meta.rack}", "operator = \"is_set\"");
    private static final String NO_DEPLOYMENTS = "update { max_parallel = 0 }\n";
    private static final String STATIC_PORT = "network {\n port \"http\" { static = 8000 }\n}\n";
    private static final String AFFINITY_SPREAD_AND_PORT = placementBlock("affinity", "${meta.zone}", "value = \"z0\"")
            + placementBlock("spread", "${meta.rack}", "weight = 100")
            + "network {\n port \"http\" {}\n}\n";

    private final ObjectNode process = job("batch", 1, ON_THE_AGENT);
    private final ObjectNode small = job("service", 1, ON_PASSIVE_NODES + NO_DEPLOYMENTS);
    private final ObjectNode large = job("batch", 300, ON_PASSIVE_NODES);
    private final ObjectNode spread = job("service", 100, ON_PASSIVE_NODES + NO_DEPLOYMENTS + AFFINITY_SPREAD_AND_PORT);
    private final ObjectNode oneToANode = job("service", 1, ON_PASSIVE_NODES + NO_DEPLOYMENTS + STATIC_PORT);
    private final DevClusterApiClient gateway;

    private AotTrainingRun(DevClusterApiClient gateway) {
        this.gateway = gateway;
    }

    public static void main(String[] args) {
        Map<String, String> flags = Map.of("steppe.port", "0", "steppe.passive-nodes", String.valueOf(PASSIVE_NODES));
        try (DevCluster cluster = DevApplication.cluster(flags);
                DevClusterApiClient gateway = new DevClusterApiClient(
                        cluster.start(List.of()), InternalCallAuthHeaders.none(), ClientTlsContextSource.PLAIN)) {
            new AotTrainingRun(gateway).run();
        }
        System.exit(0);
    }

    private void run() {
        for (int number = 0; number < PROCESSES; number++) {
            String route = submit(process, "process-" + number);
            gateway.await(
                    Duration.ofSeconds(5),
                    () -> gateway.call(InternalHttpRequest.get(route))
                            .path("Status")
                            .asString()
                            .equals("dead"));
            for (String suffix : List.of("/allocations", "/evaluations", "/summary", "/scale")) {
                gateway.call(InternalHttpRequest.get(route + suffix));
            }
        }
        queueForNodes();
        try (ExecutorService clients = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, CLIENTS)
                    .mapToObj(client -> CompletableFuture.runAsync(() -> submitAndScale("client-" + client), clients))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        gateway.await(
                Duration.ofSeconds(10),
                () -> gateway.call(InternalHttpRequest.get("/v1/evaluations").query("status", "pending"))
                        .isEmpty());
        gateway.call(InternalHttpRequest.get("/v1/jobs"));
    }

    /** Jobs wait while no node is eligible, and are placed as the nodes come back one by one. */
    private void queueForNodes() {
        List<String> nodes = gateway.call(InternalHttpRequest.get("/v1/nodes"))
                .valueStream()
                .map(node -> "/v1/node/" + node.path("ID").asString())
                .toList();
        nodes.forEach(node -> setEligibility(node, "ineligible"));
        IntStream.range(0, PASSIVE_NODES).forEach(number -> submit(oneToANode, "queued-" + number));
        for (String node : nodes) {
            setEligibility(node, "eligible");
            gateway.call(InternalHttpRequest.get(node));
            gateway.call(InternalHttpRequest.get(node + "/allocations"));
        }
    }

    private void setEligibility(String nodeRoute, String eligibility) {
        gateway.call(InternalHttpRequest.post(nodeRoute + "/eligibility", Map.of("Eligibility", eligibility)));
    }

    private void submitAndScale(String name) {
        String scaled = submit(small, name);
        for (int round = 1; round <= ROUNDS; round++) {
            submit(round % 30 == 0 ? large : round % 40 == 0 ? spread : small, name + "-" + round);
            gateway.call(InternalHttpRequest.post(
                    scaled + "/scale", Map.of("Count", round, "Target", Map.of("Group", "main"))));
        }
    }

    /** Returns the job's route. */
    private String submit(ObjectNode job, String id) {
        gateway.call(InternalHttpRequest.post(
                "/v1/jobs", Map.of("Job", job.deepCopy().put("ID", id).put("Name", id))));
        return "/v1/job/" + id;
    }

    private static ObjectNode job(String type, int count, String blocks) {
        String text = """
            job "rehearsal" {
              type = "%s"
              group "main" {
                count = %d
                %s
                task "main" {
                  driver = "raw_exec"
                  config {
                    command = "/bin/sh"
                    args    = ["-c", "exit 0"]
                  }
                  resources {
                    cpu    = 20
                    memory = 32
                  }
                }
              }
            }
            """.formatted(type, count, blocks);
        return JobFile.parse("rehearsal", text, ParseOptions.DEFAULT);
    }

    private static String placementBlock(String block, String attribute, String otherAttributes) {
        return "%s {\n attribute = \"%s\"\n %s\n}\n".formatted(block, attribute, otherAttributes);
    }
}
