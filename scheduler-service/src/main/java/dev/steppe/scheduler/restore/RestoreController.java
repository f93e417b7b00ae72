package dev.steppe.scheduler.restore;

import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.insight.sandbox.SimulationConcurrencyLimiter;
import dev.steppe.scheduler.replication.backup.BackupArchive;
import dev.steppe.scheduler.replication.replica.RestoreRequest;
import dev.steppe.scheduler.replication.replica.SchedulerReplicaMainLoop;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.InstantSource;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

@RestController
final class RestoreController {
    private final StateReplica replica;
    private final SchedulerReplicaMainLoop loop;
    private final SimulationConcurrencyLimiter sandboxLimiter;
    private final InstantSource clock;

    /** Each restore, and each dry run, builds a whole state in memory. */
    private final Semaphore restoring = new Semaphore(1);

    RestoreController(
            StateReplica replica,
            SchedulerReplicaMainLoop loop,
            SimulationConcurrencyLimiter sandboxLimiter,
            InstantSource clock) {
        this.replica = replica;
        this.loop = loop;
        this.sandboxLimiter = sandboxLimiter;
        this.clock = clock;
    }

    @RequestMapping(
            path = RequestPathClassifier.SNAPSHOT,
            method = {RequestMethod.PUT, RequestMethod.POST})
    void restore(HttpServletRequest request, HttpServletResponse response) throws IOException {
        long index = withBackup(
                request,
                backup -> loop.restore(new RestoreRequest(
                        backup.index(),
                        (current, at) -> RestoredStateFactory.of(
                                backup, current, at, clock.instant(), new SplittableRandom()))));
        response.setHeader("X-Nomad-Index", String.valueOf(index));
    }

    /** A route of its own, since an older scheduler would ignore a dry-run parameter and would restore for real. */
    @RequestMapping(
            path = RequestPathClassifier.SNAPSHOT_DRY_RUN,
            method = {RequestMethod.PUT, RequestMethod.POST})
    RestorePreview dryRun(HttpServletRequest request) throws IOException {
        return withBackup(
                request,
                backup -> sandboxLimiter.run(budget ->
                        RestorePreview.of(backup, replica.state(), clock.instant(), new SplittableRandom(), budget)));
    }

    /** A restore must not lock older members out. A scheduler that could load no state has no version to keep to. */
    private void requireFeatureVersionOf(ClusterState backup) {
        int version = replica.state().featureVersion();
        if (backup.featureVersion() > version && !replica.incarnation().isEmpty()) {
            throw new Refusal(
                    ErrorCode.UPGRADE_REQUIRED,
                    new FeatureVersions.FeatureUse("", backup.featureVersion()).refusal("the backup", version));
        }
    }

    private <R> R withBackup(HttpServletRequest request, Function<ClusterState, R> use) throws IOException {
        if (!restoring.tryAcquire()) {
            throw Refusal.conflict("another restore is under way");
        }
        try {
            ClusterState backup = BackupArchive.read(request.getInputStream());
            requireFeatureVersionOf(backup);
            return use.apply(backup);
        } finally {
            restoring.release();
        }
    }
}
