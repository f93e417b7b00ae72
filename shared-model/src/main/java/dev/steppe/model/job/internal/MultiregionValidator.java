package dev.steppe.model.job.internal;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobType;
import dev.steppe.model.job.Multiregion;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The rules for a job's {@code multiregion} block. */
final class MultiregionValidator {
    private static final int MAX_REGIONS = 64;

    private MultiregionValidator() {}

    /** Returns the job as each of its regions would run it, or the unchanged job if the list of regions is invalid. */
    static List<Job> check(Job job, Multiregion block, Problems here) {
        Problems strategy = here.at("Strategy");
        strategy.requireRange("MaxParallel", block.strategy().maxParallel(), 0, Integer.MAX_VALUE);
        strategy.require(
                Set.of("", Multiregion.FAIL_ALL, Multiregion.FAIL_LOCAL)
                        .contains(block.strategy().onFailure()),
                "OnFailure",
                "must be fail_all, fail_local, or left out");
        here.ignoredIf(
                job.type() == JobType.SYSTEM && !block.strategy().equals(new Multiregion.Strategy(0, "")),
                "Strategy",
                "a system job starts at once in every region, and each rolls out by itself");
        if (block.regions().isEmpty() || block.regions().size() > MAX_REGIONS) {
            here.at("Regions").error("needs between 1 and " + MAX_REGIONS + " regions");
            return List.of(job);
        }
        Set<String> names = new HashSet<>();
        here.each("Regions", block.regions(), (region, at) -> {
            JobValidator.checkUniqueName(region.name(), "region", names, at.at("Name"));
            at.requireRange("Count", region.count(), 0, Limits.ALLOCATIONS_PER_JOB);
        });
        return block.regions().stream()
                .filter(region -> region.count() >= 0)
                .map(region -> region.adapt(job))
                .toList();
    }
}
