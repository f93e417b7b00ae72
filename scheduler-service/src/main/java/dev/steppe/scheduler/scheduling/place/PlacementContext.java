package dev.steppe.scheduler.scheduling.place;

import dev.steppe.model.job.Job;
import dev.steppe.scheduler.scheduling.place.feasibility.JobDatacenterAndPoolNodes;
import dev.steppe.scheduler.scheduling.place.feasibility.VolumeChecker;
import dev.steppe.scheduler.scheduling.place.occupancy.ProposedClusterUsage;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What all the parts of one {@link JobPlacer} share. */
record PlacementContext(
        StateTableReadAccess state,
        Job job,
        SchedulerConfig config,
        JobDatacenterAndPoolNodes nodeScope,
        ProposedClusterUsage proposedUsage,
        @Nullable QuotaLedger quota,
        VolumeChecker volumes,
        RandomGenerator random) {
    static PlacementContext over(StateTableReadAccess state, Job job, RandomGenerator random) {
        return over(state, job, null, random);
    }

    static PlacementContext over(
            StateTableReadAccess state, Job job, @Nullable QuotaLedger quota, RandomGenerator random) {
        SchedulerConfig config =
                state.schedulerConfig().inPool(state.nodePools().find(job.nodePool()));
        ProposedClusterUsage usage = new ProposedClusterUsage(state, job);
        return new PlacementContext(
                state,
                job,
                config,
                new JobDatacenterAndPoolNodes(job),
                usage,
                quota,
                new VolumeChecker(state, job.key(), usage::holds),
                random);
    }
}
