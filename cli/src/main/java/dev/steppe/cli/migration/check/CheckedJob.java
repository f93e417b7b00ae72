package dev.steppe.cli.migration.check;

import dev.steppe.model.Problems;
import dev.steppe.model.internal.cron.PeriodicRules;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * The verdict on one job.
 *
 * @param file empty for a job that was read from Nomad
 * @param id empty if the file cannot be read
 */
record CheckedJob(String file, String namespace, String id, Verdict verdict, List<Finding> findings) {
    /** From best to worst. */
    enum Verdict {
        READY,
        SETUP,
        CHANGE
    }

    static CheckedJob of(String file, String namespace, String id, List<Finding> findings) {
        Comparator<Finding> worstFirst =
                Comparator.comparing((Finding it) -> it.kind().verdict()).reversed();
        List<Finding> sorted = findings.stream()
                .sorted(worstFirst.thenComparingInt(Finding::line))
                .toList();
        Verdict verdict =
                sorted.isEmpty() ? Verdict.READY : sorted.getFirst().kind().verdict();
        return new CheckedJob(file, namespace, id, verdict, sorted);
    }

    /** Judges a job with the code that a scheduler admits it with. */
    static CheckedJob check(String file, JsonNode json, Finding.Lines lines) {
        Problems problems = new Problems();
        Job job = JobReader.read(json, problems);
        PeriodicRules.check(job, Instant.now(), problems);
        List<Finding> findings = new ArrayList<>(JobRequirements.of(job, lines));
        problems.errorsWithPaths().forEach(it -> findings.add(Finding.of(Finding.Kind.REFUSED, it, lines)));
        problems.warningsWithPaths().forEach(it -> findings.add(Finding.of(Finding.Kind.WARNING, it, lines)));
        return of(file, job.namespace(), job.id(), findings);
    }

    CheckedJob withFindings(List<Finding> changed) {
        return of(file, namespace, id, changed);
    }
}
