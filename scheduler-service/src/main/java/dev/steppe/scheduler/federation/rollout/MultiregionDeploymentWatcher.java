package dev.steppe.scheduler.federation.rollout;

import dev.steppe.model.deployment.Deployment;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Multiregion;
import dev.steppe.scheduler.store.schema.allocation.DeploymentTable;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.deployment.MultiregionDeploymentStep;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.stereotype.Component;

/**
 * Starts, unblocks or fails this region's multi-region deployments, by polling the other regions for their progress.
 *
 * <p>It runs on each region's leader and writes only that region's deployments, so no region is in charge of the
 * rollout. {@link MultiregionDeploymentTurnDecider} chooses the step. The watcher keeps no state, and a step is dropped if the
 * deployment's status changed while the regions were being polled.
 */
@Component
final class MultiregionDeploymentWatcher implements LeaderWatcher {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

    private final MultiregionRolloutClient federation;

    MultiregionDeploymentWatcher(MultiregionRolloutClient federation) {
        this.federation = federation;
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        return commit.edits(DeploymentTable.TABLE).stream()
                .anyMatch(edit -> edit.latest().multiregion()
                        && (edit.before() == null
                                || edit.before().status() != edit.latest().status()));
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        // An initializing deployment still belongs to the scheduling worker, and the two must never overwrite each
        // other.
        List<Deployment> active = state.deployments().active().stream()
                .filter(it -> it.multiregion() && it.status() != Deployment.Status.INITIALIZING)
                .toList();
        Set<String> unreachable = new HashSet<>();
        for (Deployment deployment : active) {
            deciderFor(deployment, state, unreachable)
                    .flatMap(decider -> decider.next(deployment.status()))
                    .filter(step -> !step.equals(new MultiregionDeploymentStep.Wait(deployment.statusDescription())))
                    .ifPresent(step -> commands.run(step.commandFor(deployment)));
        }
        return active.isEmpty() ? NEVER : now.plus(POLL_INTERVAL);
    }

    /** A region that does not answer joins {@code unreachable}, and is not asked again in this round. */
    private Optional<MultiregionDeploymentTurnDecider> deciderFor(
            Deployment deployment, ClusterState state, Set<String> unreachable) {
        JobKey key = deployment.jobKey();
        AcceptedRegionRollout rollout = AcceptedRegionRollout.of(state, key)
                .filter(it -> it.deploymentId().equals(deployment.id()))
                .orElse(null);
        Multiregion multiregion = state.jobs().find(key).map(Job::multiregion).orElse(null);
        if (rollout == null || multiregion == null) {
            return Optional.empty();
        }
        List<String> peers = multiregion.names().stream()
                .filter(it -> !it.equals(federation.localRegion()) && !unreachable.contains(it))
                .toList();
        Map<String, RegionRolloutProgress.RolloutStage> stages = new HashMap<>();
        federation.askEach(peers, region -> federation.progress(region, key)).forEach((region, answer) -> {
            RegionRolloutProgress progress = answer.reply();
            if (progress == null) {
                unreachable.add(region);
            } else if (progress.rolloutId().equals(rollout.id())) {
                stages.put(region, progress.stage());
            }
        });
        return Optional.of(
                new MultiregionDeploymentTurnDecider(multiregion, federation.localRegion(), stages, unreachable));
    }
}
