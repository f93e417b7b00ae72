package dev.steppe.dev;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.kit.trust.Secrets;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The training run for the JDK's ahead-of-time cache: a few teams' ordinary work on a throwaway cluster, with Raft and ACLs
 * as in production. The recorded classes make later starts quicker, and the recorded profiles let the first requests run
 * in well-compiled code.
 */
public final class AotTrainingRun {
    private static final int SIMULATED_AGENTS = 30;
    private static final int TEAMS = 6;
    private static final int JOBS_PER_TEAM = 40;
    private static final int PROCESSES = 5;

    private static final String ON_SIMULATED_AGENTS = constraint("rack", "is_set");
    private static final String SERVICE = ON_SIMULATED_AGENTS + """
        update { min_healthy_time = "0s" }
        network {
          port "http" {}
        }
        service {
          name     = "web"
          port     = "http"
          provider = "nomad"
        }
        """;
    private static final String SPREAD = "spread { attribute = \"${meta.zone}\" }\n";

    private final List<ObjectNode> jobs = List.of(
            job("service", 1, SERVICE),
            job("batch", 1, ON_SIMULATED_AGENTS),
            job("service", 3, SERVICE + SPREAD),
            job("service", 2, ON_SIMULATED_AGENTS + "update { max_parallel = 0 }"),
            job("batch", 12, ON_SIMULATED_AGENTS));
    private final DevClusterApiClient gateway;
    private final String token;

    private AotTrainingRun(DevClusterApiClient gateway) {
        this.gateway = gateway;
        this.token = gateway.call(InternalHttpRequest.post("/v1/acl/bootstrap", Map.of()))
                .path("SecretID")
                .asString();
    }

    public static void main(String[] args) {
        String joinToken = Secrets.random();
        Map<String, String> flags =
                Map.of("steppe.port", "0", "steppe.raft", "true", "steppe.acl", "true", "steppe.join-token", joinToken);
        try (DevCluster cluster = DevApplication.cluster(flags);
                DevClusterApiClient gateway = new DevClusterApiClient(
                        cluster.start(List.of()), InternalCallAuthHeaders.none(), ClientTlsContextSource.PLAIN)) {
            new AotTrainingRun(gateway).run(joinToken);
        }
        System.exit(0);
    }

    private void run(String joinToken) {
        FailoverSchedulerClient scheduler = FailoverSchedulerClient.of(
                List.of(URI.create("http://" + get("/v1/status/leader").asString())),
                InternalCallAuthHeaders.joiningAgent(joinToken));
        for (int number = 0; number < SIMULATED_AGENTS; number++) {
            new SimulatedAgent(scheduler, SyntheticNodeFactory.create("simulated", number), joinToken)
                    .start()
                    .join();
        }
        for (int number = 0; number < PROCESSES; number++) {
            String route = submit(job("batch", 1, constraint("rack", "is_not_set")), "process-" + number, 0);
            gateway.await(
                    Duration.ofSeconds(5),
                    () -> get(route).path("Status").asString().equals("dead"));
        }
        submit(job("system", 1, ON_SIMULATED_AGENTS), "logs", 0);
        submit(job("service", 1, constraint("gpu", "is_set")), "waiting", 0);
        try (ExecutorService teams = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, TEAMS)
                    .mapToObj(team -> CompletableFuture.runAsync(() -> work("team-" + team), teams))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        for (JsonNode node : get("/v1/nodes")) {
            String route = "/v1/node/" + node.path("ID").asString();
            post(route + "/eligibility", Map.of("Eligibility", "ineligible"));
            get(route + "/allocations");
            post(route + "/eligibility", Map.of("Eligibility", "eligible"));
        }
        gateway.await(
                Duration.ofSeconds(10),
                () -> get("/v1/evaluations?status=pending").isEmpty());
        Stream.of("/v1/jobs", "/v1/deployments", "/v1/steppe/overview").forEach(this::get);
    }

    /** Each job is submitted, looked at, scaled and changed, and every other one is stopped. */
    private void work(String team) {
        for (int number = 0; number < JOBS_PER_TEAM; number++) {
            ObjectNode job = jobs.get(number % jobs.size());
            String id = team + "-" + number;
            post("/v1/var/nomad/jobs/" + id, Map.of("Items", Map.of("password", id)));
            String route = submit(job, id, 0);
            Stream.of("", "/allocations", "/evaluations", "/summary").forEach(part -> get(route + part));
            if (job.path("TaskGroups").path(0).path("Networks").isEmpty()) {
                for (int count = 2; count <= 4; count++) {
                    post(route + "/scale", Map.of("Count", count, "Target", Map.of("Group", "main")));
                }
            }
            submit(job, id, 1);
            if (number % 2 == 0) {
                call(InternalHttpRequest.of("DELETE", route));
            }
        }
    }

    /** Returns the job's route. */
    private String submit(ObjectNode job, String id, int release) {
        ObjectNode named = job.deepCopy().put("ID", id).put("Name", id);
        named.putObject("Meta").put("release", String.valueOf(release));
        post("/v1/jobs", Map.of("Job", named));
        return "/v1/job/" + id;
    }

    private JsonNode get(String route) {
        return call(InternalHttpRequest.get(route));
    }

    private void post(String route, Object body) {
        call(InternalHttpRequest.post(route, body));
    }

    private JsonNode call(InternalHttpRequest request) {
        return gateway.call(request.header(CallerTokenAndAddressHeaders.TOKEN_HEADER, token));
    }

    private static String constraint(String meta, String operator) {
        return "constraint {\n attribute = \"${meta.%s}\"\n operator = \"%s\"\n}\n".formatted(meta, operator);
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
                  env { LOG_LEVEL = "info" }
                  resources {
                    cpu    = 100
                    memory = 128
                  }
                }
              }
            }
            """.formatted(type, count, blocks);
        return JobFile.parse("rehearsal", text, ParseOptions.DEFAULT);
    }
}
