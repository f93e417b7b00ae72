package dev.steppe.scheduler.store.schema.job;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.SinceFeatureVersion;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableReader;
import java.util.List;
import java.util.Optional;

/** The accessor of the ACL token that submitted a job's release. The row lives as long as the release. */
@SinceFeatureVersion(2)
public record ReleaseSubmitter(JobSequenceKey release, String accessorId, long index) {
    public static final Table<JobSequenceKey, ReleaseSubmitter> TABLE = new Table<>(
            "release-submitter",
            JobSequenceKey.class,
            ReleaseSubmitter.class,
            ReleaseSubmitter::release,
            ReleaseSubmitter::index,
            (row, before, index, now) -> row,
            List.of());

    public static Optional<ReleaseSubmitter> of(TableReader state, JobKey job, long release) {
        return state.rows(TABLE).find(new JobSequenceKey(job, release));
    }
}
