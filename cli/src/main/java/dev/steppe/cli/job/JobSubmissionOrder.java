package dev.steppe.cli.job;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.DependencyOrder;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobReader;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Puts several jobs in the order in which to submit them. A dependency goes first, or its previous version could let
 * the job that depends on it start too soon.
 */
final class JobSubmissionOrder {
    private record RegionalJob(String region, JobKey key) {
        @Override
        public String toString() {
            return key.id();
        }
    }

    private JobSubmissionOrder() {}

    /** Refuses the whole set if a job is invalid or is given twice, or if the jobs form a cycle. */
    static List<JobFileOptions.LoadedJob> of(List<JobFileOptions.LoadedJob> files, ApiClient client) {
        Map<RegionalJob, JobFileOptions.LoadedJob> byName = new LinkedHashMap<>();
        Map<RegionalJob, List<JobKey>> dependencies = new HashMap<>();
        for (JobFileOptions.LoadedJob file : files) {
            Problems problems = new Problems();
            Job job = JobReader.readForAnyDriver(file.job(), problems);
            if (!problems.errors().isEmpty()) {
                throw refusal("invalid job in " + file.file() + ": " + problems.errorText());
            }
            String namespace = file.field("Namespace").asString("").isEmpty()
                            && !client.namespace().isEmpty()
                    ? client.namespace()
                    : job.namespace();
            RegionalJob name = new RegionalJob(job.region(), new JobKey(namespace, job.id()));
            JobFileOptions.LoadedJob twin = byName.put(name, file);
            if (twin != null) {
                throw refusal(
                        "%s and %s both define the job %s".formatted(twin.file(), file.file(), Problems.quote(name)));
            }
            dependencies.put(
                    name,
                    job.dependsOn().stream()
                            .map(it -> new JobKey(namespace, it.job()))
                            .toList());
        }
        // A file that names no region may mean the same one as a file that does.
        Map<JobKey, List<RegionalJob>> inAnyRegion =
                byName.keySet().stream().collect(Collectors.groupingBy(RegionalJob::key));
        DependencyOrder<RegionalJob> order = DependencyOrder.of(
                byName.keySet(),
                name -> dependencies.getOrDefault(name, List.of()).stream()
                        .flatMap(it -> inAnyRegion.getOrDefault(it, List.of()).stream())
                        .toList());
        if (!order.cycle().isEmpty()) {
            throw refusal("the jobs would wait for each other in a cycle: " + order.describeCycle());
        }
        return order.order().stream()
                .map(name -> Objects.requireNonNull(byName.get(name)))
                .toList();
    }

    private static CommandFailedException refusal(String why) {
        return new CommandFailedException(why + "\nNo job was submitted.");
    }
}
