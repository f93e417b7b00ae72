package dev.steppe.scheduler.federation.rollout;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Multiregion;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.region.AcceptedRegionRollout;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.MultiregionJobHandler;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import dev.steppe.scheduler.workload.job.StopJobCommand;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * Registers or stops a job in several regions, in two phases. First it sends each region a
 * {@link RegionPreflightRequest} with the caller's token; if any region refuses, nothing changes anywhere. Then one
 * {@link StartMultiregionChangeCommand} applies this region's part and journals a {@link RegionJobChange} for each
 * other region, which {@link MultiregionJobChangeSender} delivers. From there, each region's
 * {@link MultiregionDeploymentWatcher} takes its turn in the rollout.
 *
 * <p>It runs on the request's thread and keeps no state between requests. Regions are called in parallel, and never
 * from the writer's thread.
 *
 * <p>Once the command has committed, delivery is retried until it succeeds, across failovers too. A change has a
 * version above every version that the regions reported, and a region ignores a change that is not newer than its own,
 * so repeated and reordered deliveries are harmless. An unreachable region fails the preflight, unless it only has to
 * stop the job and the caller's permissions are the same in every region.
 */
@Component
final class TwoPhaseMultiregionJobSubmitter implements MultiregionJobHandler {
    private final MultiregionRolloutClient federation;
    private final MultiregionJobChangeSender sender;
    private final StateCommandSubmitter commands;

    TwoPhaseMultiregionJobSubmitter(
            MultiregionRolloutClient federation, MultiregionJobChangeSender sender, StateCommandSubmitter commands) {
        this.federation = federation;
        this.sender = sender;
        this.commands = commands;
    }

    @Override
    public boolean isMultiregion(Job job, StateTableReadAccess state) {
        return job.multiregion() != null
                || (state.rows(AcceptedRegionRollout.TABLE).get(job.key()) != null
                        && !regionsOf(job.key(), state).isEmpty());
    }

    @Override
    public JobWriteResponse register(RegisterJobCommand local, boolean policyOverride, ApiRequest query) {
        Job job = local.job();
        Multiregion multiregion = job.multiregion();
        Map<String, Job> specs =
                new LinkedHashMap<>(multiregion == null ? Map.of(federation.localRegion(), job) : Map.of());
        if (multiregion != null) {
            multiregion.regions().forEach(region -> specs.put(region.name(), region.adapt(job)));
        }
        PreflightReplies preflight = new PreflightReplies(job.key(), local.admission(), query);
        preflight.ask(
                specs.keySet(),
                region -> new RegionPreflightRequest(
                        specs.get(region), local.options().preserveCounts(), policyOverride));
        Set<String> removedRegions = new TreeSet<>(regionsOf(job.key(), query.state()));
        preflight.replies.values().forEach(reply -> removedRegions.addAll(reply.regions()));
        removedRegions.removeAll(specs.keySet());
        preflight.askToStop(removedRegions);
        preflight.replies.values().forEach(reply -> reply.warnings().forEach(local.problems()::warn));

        if (preflight.replies.values().stream().noneMatch(RegionPreflightRequest.PreflightResponse::changes)
                && preflight.unreachableRegions.isEmpty()) {
            return commands.run(tx -> unchanged(tx, local, specs.containsKey(federation.localRegion())))
                    .withWarnings(local.problems());
        }
        RegionJobChange template = preflight
                .newChange()
                .withPreserveCounts(local.options().preserveCounts())
                .withSubmission(local.options().submission())
                .withEvalPriority(local.options().evalPriority());
        return commitAndDeliver(preflight, template, local.options().check(), local.problems());
    }

    @Override
    public JobWriteResponse stop(StopJobCommand local, ApiRequest query) {
        Multiregion multiregion =
                latest(query.state(), local.key()).map(Job::multiregion).orElse(null);
        if (multiregion == null) {
            return commands.run(local);
        }
        PreflightReplies preflight = new PreflightReplies(local.key(), (_, _, _) -> {}, query);
        preflight.askToStop(Stream.concat(Stream.of(federation.localRegion()), multiregion.names().stream())
                .collect(Collectors.toCollection(TreeSet::new)));
        RegionJobChange template = preflight
                .newChange()
                .withPurge(local.purge())
                .withNoShutdownDelay(local.noShutdownDelay())
                .withEvalPriority(local.evalPriority());
        return commitAndDeliver(preflight, template, IndexCheck.NONE, new Problems());
    }

    private JobWriteResponse commitAndDeliver(
            PreflightReplies preflight, RegionJobChange template, IndexCheck check, Problems problems) {
        List<RegionJobChange> changes = new ArrayList<>();
        preflight.replies.forEach((region, reply) -> changes.add(
                template.withRegion(region).withSpec(reply.accepted()).withOfferedAt(reply.index())));
        preflight.unreachableRegions.forEach(region -> changes.add(template.withRegion(region)));
        JobWriteResponse response = commands.run(new StartMultiregionChangeCommand(
                federation.localRegion(), template.job(), changes, check, preflight.admission));
        List<RegionJobChange> outgoing = changes.stream()
                .filter(change -> !change.region().equals(federation.localRegion()))
                .toList();
        sender.deliver(outgoing, commands)
                .forEach(refusal -> problems.warn(refusal.getMessage() + "; it gets the change once it answers"));
        return response.withWarnings(problems);
    }

    private static JobWriteResponse unchanged(Transaction tx, RegisterJobCommand local, boolean runsHere) {
        long index = tx.jobs().modifyIndexOf(local.job().key());
        local.options().check().verify(index);
        return latest(tx, local.job().key())
                .filter(_ -> runsHere)
                .map(job -> JobWriteResponse.createEvaluation(
                        tx, job, Trigger.JOB_REGISTER, local.options().evalPriority()))
                .orElse(JobWriteResponse.withoutEvaluation(index));
    }

    private static List<String> regionsOf(JobKey key, StateTableReadAccess state) {
        return latest(state, key)
                .filter(job -> !job.stop())
                .map(Job::multiregion)
                .map(Multiregion::names)
                .orElse(List.of());
    }

    private static Optional<Job> latest(StateTableReadAccess state, JobKey key) {
        return state.jobs().stored(key).map(state.jobs()::latest);
    }

    /** The preflight of one request: it asks the regions and collects their replies. */
    private final class PreflightReplies {
        final Map<String, RegionPreflightRequest.PreflightResponse> replies = new LinkedHashMap<>();
        /** The regions that must stop the job but could not be reached. */
        final Set<String> unreachableRegions = new TreeSet<>();

        final JobAdmissionCheck admission;

        private final JobKey key;
        private final ClusterState state;
        private final String token;
        private final boolean sameRightsEverywhere;

        PreflightReplies(JobKey key, JobAdmissionCheck admission, ApiRequest query) {
            this.key = key;
            this.admission = admission;
            this.state = query.state();
            this.token = query.secret();
            this.sameRightsEverywhere =
                    query.rights().token().map(AclToken::global).orElseGet(query.rights()::isManagement);
        }

        void ask(Collection<String> regions, Function<String, RegionPreflightRequest> requests) {
            federation
                    .askEach(regions, region -> askRegion(region, requests.apply(region)))
                    .forEach((region, answer) -> replies.put(region, requireAccepted(answer)));
        }

        /**
         * An unreachable region does not block stopping the job there, provided that the caller's permissions are the
         * same in every region.
         */
        void askToStop(Set<String> regions) {
            List<String> known = regions.stream()
                    .filter(it -> it.equals(federation.localRegion()) || federation.isPeer(it))
                    .toList();
            federation
                    .askEach(known, region -> askRegion(region, new RegionPreflightRequest(null, false, false)))
                    .forEach((region, answer) -> {
                        if (answer.unreachable() && sameRightsEverywhere) {
                            unreachableRegions.add(region);
                        } else {
                            replies.put(region, requireAccepted(answer));
                        }
                    });
        }

        /**
         * A change with no region or spec yet. Its version is above every version that a region reported or has yet to
         * be sent.
         */
        RegionJobChange newChange() {
            long version = 1
                    + LongStream.concat(
                                    replies.values().stream()
                                            .mapToLong(RegionPreflightRequest.PreflightResponse::version),
                                    state.rows(RegionJobChange.TABLE).all().stream()
                                            .filter(it -> it.job().equals(key))
                                            .mapToLong(RegionJobChange::version))
                            .max()
                            .orElse(-1);
            return RegionJobChange.of(key, version, federation.newRolloutId());
        }

        private RegionPreflightRequest.PreflightResponse askRegion(String region, RegionPreflightRequest request) {
            return region.equals(federation.localRegion())
                    ? request.check(state, key, admission)
                    : federation.preflight(region, key, request, token);
        }

        private static RegionPreflightRequest.PreflightResponse requireAccepted(
                MultiregionRolloutClient.Answer<RegionPreflightRequest.PreflightResponse> answer) {
            Refusal refusal = answer.refusal();
            if (refusal == null) {
                return answer.orThrow();
            }
            // Not a 503, which the gateway would retry for as long as it waits for a leader.
            ErrorCode code = answer.unreachable() ? ErrorCode.DEPENDENCY_FAILED : refusal.code();
            throw new Refusal(code, refusal.getMessage() + "\nThe job was changed in no region.");
        }
    }
}
