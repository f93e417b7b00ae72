package dev.steppe.kit.monitoring;

import dev.steppe.model.job.JobKey;
import java.util.stream.Stream;

/**
 * A bean with metrics under Nomad's names, for dashboards that were made for Nomad. They have a series for each job or
 * allocation, so they are served only on Nomad's route and are not kept between requests.
 */
public interface NomadMetricSource {
    /** Names leave out the prefix {@code nomad.}, and labels leave out {@code host}. */
    void readNomadMetrics(GaugeSource.Sink sink);

    /** The labels of a job's series, and {@code more}. A label that does not apply is empty. */
    static String[] jobLabels(JobKey job, String name, String parentId, String... more) {
        String child = parentId.isEmpty() || !job.id().startsWith(parentId)
                ? ""
                : job.id().substring(parentId.length());
        return Stream.concat(
                        Stream.of(
                                "namespace",
                                job.namespace(),
                                "job",
                                name,
                                "parent_id",
                                parentId,
                                "dispatch_id",
                                after("/dispatch-", child),
                                "periodic_id",
                                after("/periodic-", child)),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    private static String after(String prefix, String text) {
        return text.startsWith(prefix) ? text.substring(prefix.length()) : "";
    }
}
