package dev.steppe.scheduler.autoscaling;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.scheduler.autoscaling.policy.AutoscalerSettings;
import dev.steppe.scheduler.autoscaling.policy.AutoscalingPolicy;
import dev.steppe.scheduler.autoscaling.policy.AutoscalingPolicyParser;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The job "shop", whose group "web" may be scaled from 1 to 10, from the text of its policy. */
public final class TestScalingPolicies {
    static final AutoscalerSettings SETTINGS = new AutoscalerSettings(true, "http://127.0.0.1:9090", Map.of(), null);

    private TestScalingPolicies() {}

    /** A check of a Prometheus query that is its own name. Semicolons stand for line breaks. */
    public static String check(String name, String settings, String strategy, String strategySettings) {
        return "check '%s' {; source = 'prometheus'; query = '%s'; %s; strategy '%s' {; %s; }; };"
                .formatted(name, name, settings, strategy, strategySettings);
    }

    public static Job job(int count, String policy) {
        String text = """
                job 'shop' {
                  group 'web' {
                    count = %d
                    update { max_parallel = 0 }
                    scaling {
                      min = 1
                      max = 10
                      policy {; %s; }
                    }
                    task 'main' {
                      driver = 'raw_exec'
                      config { command = '/bin/true' }
                    }
                  }
                }
                """.formatted(count, policy);
        Problems problems = new Problems();
        Job job = JobReader.read(
                JobFile.parse("shop.hcl", text.replace('\'', '"').replace(';', '\n'), ParseOptions.DEFAULT), problems);
        problems.refuseIfAny("invalid job");
        return job;
    }

    static Job rescaled(Job job, UnaryOperator<ScalingPolicy> change) {
        return job.mapGroups(group -> group.withScaling(change.apply(Objects.requireNonNull(group.scaling()))));
    }

    static AutoscalingPolicy read(String policy) {
        Job job = job(1, policy);
        Problems problems = new Problems();
        Optional<AutoscalingPolicy> read = new AutoscalingPolicyParser(SETTINGS, job.key(), "web")
                .read(Objects.requireNonNull(job.taskGroups().getFirst().scaling()), problems);
        problems.refuseIfAny("invalid policy");
        return read.orElseThrow();
    }
}
