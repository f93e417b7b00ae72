package dev.steppe.dev;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.kit.client.Call;
import dev.steppe.kit.tls.Transport;
import dev.steppe.kit.trust.Credential;
import dev.steppe.kit.trust.Secrets;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A short life of a throwaway cluster. The launcher has the JVM record it, to start faster from then on. */
public final class Rehearsal {
    private static final String JOB = """
            job "rehearsal" {
              type = "batch"
              group "main" {
                task "main" {
                  driver = "raw_exec"
                  config {
                    command = "/bin/sh"
                    args    = ["-c", "exit 0"]
                  }
                }
              }
            }
            """;

    private Rehearsal() {}

    public static void main(String[] args) {
        GivenJob job = new GivenJob("rehearsal", JobFile.parse("rehearsal", JOB, ParseOptions.DEFAULT));
        try (DevCluster cluster = DevApplication.cluster(Map.of("steppe.port", "0"));
                ClusterApi gateway = new ClusterApi(
                        cluster.start(List.of(job)), Credential.none(), Transport.PLAIN, Secrets.random())) {
            gateway.await(
                    Duration.ofSeconds(10),
                    () -> gateway.call(Call.get(job.route("")))
                            .path("Status")
                            .asString()
                            .equals("dead"));
            for (String suffix : List.of("/allocations", "/evaluations", "/summary", "/scale")) {
                gateway.call(Call.get(job.route(suffix)));
            }
            gateway.call(Call.post(job.route("/scale"), Map.of("Count", 0, "Target", Map.of("Group", "main"))));
        }
        System.exit(0);
    }
}
