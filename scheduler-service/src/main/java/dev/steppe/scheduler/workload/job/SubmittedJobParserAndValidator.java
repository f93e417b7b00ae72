package dev.steppe.scheduler.workload.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.AgentFeature;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.policy.SubmitPolicyEnforcer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns a request's JSON into a validated job, and builds its admission check. Registering, validating and planning all
 * go through here.
 */
@Component
public final class SubmittedJobParserAndValidator {
    /** The region of a job that names none. */
    public static final String ANY_REGION = "global";

    private final List<JobAdmissionCheck> admissions;
    private final List<StatelessJobSpecCheck> specChecks;
    private final StateReplica replica;

    SubmittedJobParserAndValidator(
            List<JobAdmissionCheck> admissions, List<StatelessJobSpecCheck> specChecks, StateReplica replica) {
        this.specChecks = specChecks;
        this.admissions = admissions;
        this.replica = replica;
    }

    /** Reads a request's job, in the namespace that the query names if it names one. */
    public Job read(@Nullable JsonNode json, ApiRequest query, Problems problems) {
        Job job = readForEveryRegion(json, query, problems);
        return Optional.ofNullable(job.multiregion())
                .flatMap(block -> block.region(replica.region()))
                .map(region -> region.adapt(job))
                .orElse(job);
    }

    /** Like {@link #read}, but does not apply this region's overrides to a multi-region job. */
    Job readForEveryRegion(@Nullable JsonNode json, ApiRequest query, Problems problems) {
        if (json == null || !json.isObject()) {
            throw Refusal.invalid("Job must be specified: send {\"Job\": {\"ID\": ...}}");
        }
        JsonNode namespaced = json;
        if (!query.text("namespace").isEmpty()) {
            ObjectNode copy = Json.object();
            json.properties().stream()
                    .filter(entry -> !entry.getKey().equalsIgnoreCase("Namespace"))
                    .forEach(entry -> copy.set(entry.getKey(), entry.getValue()));
            namespaced = copy.put("Namespace", query.namespace());
        }
        Job job = JobReader.readForAnyDriver(namespaced, problems);
        query.audit("job", job.id());
        query.authorizeNamespace(job.namespace());
        specChecks.forEach(check -> check.check(job, problems));
        checkFeatureVersion(job, problems);
        // A validation never reaches the admission checks. Each region of a multi-region job asks its own nodes there.
        if (job.multiregion() == null
                || job.multiregion().region(replica.region()).isPresent()) {
            PluginDriverAdmissionCheck.checkAgainstNodes(replica.state(), job, problems);
        }
        if (job.multiregion() == null
                && !job.region().equals(ANY_REGION)
                && !job.region().equals(replica.region())
                && query.text("region").isEmpty()) {
            problems.at("Region")
                    .error("No path to region " + Problems.quote(job.region()) + "; this cluster's region is "
                            + replica.region());
        }
        return job.withRegion(replica.region());
    }

    /** The writer would refuse a marked field too, but a validation never reaches it. */
    private void checkFeatureVersion(Job job, Problems problems) {
        int version = replica.state().featureVersion();
        FeatureVersions.firstUseBeyond(version, job).ifPresent(use -> problems.error(use.refusal("the job", version)));
        for (AgentFeature feature : AgentFeature.values()) {
            if (version < 2 && job.taskGroups().stream().anyMatch(feature::usedBy)) {
                problems.error(new FeatureVersions.FeatureUse("", 2)
                        .refusal("the job's use of " + Json.name(feature), version));
            }
        }
    }

    /** Every check that needs state, for a job that the caller of {@code query} submits. */
    public JobAdmissionCheck admission(ApiRequest query, boolean policyOverride) {
        SubmitPolicyEnforcer enforcer = new SubmitPolicyEnforcer(query.rights(), policyOverride);
        return new JobAdmissionCheck() {
            @Override
            public Job adjust(StateTableReadAccess state, Job job, Problems problems) {
                Job adjusted = job;
                for (JobAdmissionCheck admission : admissions) {
                    adjusted = admission.adjust(state, adjusted, problems);
                }
                return adjusted;
            }

            @Override
            public void check(StateTableReadAccess state, Job job, Problems problems) {
                enforcer.checkRegistrationAllowed(state);
                enforcer.checkVolumes(job);
                checkAgainst(state, job, problems);
                if (problems.errors().isEmpty()) {
                    enforcer.checkPolicies(state, job.namespace(), () -> job, problems);
                }
            }
        };
    }

    private void checkAgainst(StateTableReadAccess state, Job job, Problems problems) {
        Job existing = state.jobs().find(job.key()).orElse(null);
        if (existing == null) {
            problems.require(!job.dispatched(), "Dispatched", "is set by a dispatch, and cannot be submitted");
        } else {
            checkSameKind(existing, job, problems);
        }
        admissions.forEach(admission -> admission.check(state, job, problems));
    }

    private static void checkSameKind(Job existing, Job job, Problems problems) {
        String fix = "; stop the job with -purge first, or use another ID";
        problems.require(
                existing.type() == job.type(),
                "Type",
                "cannot update job from type \"%s\" to \"%s\""
                                .formatted(Json.name(existing.type()), Json.name(job.type()))
                        + fix);
        problems.require(
                (existing.periodic() == null) == (job.periodic() == null),
                "Periodic",
                "a job cannot become, or cease to be, periodic" + fix);
        problems.require(
                (existing.parameterizedJob() == null) == (job.parameterizedJob() == null),
                "ParameterizedJob",
                "a job cannot become, or cease to be, parameterized" + fix);
        problems.require(existing.dispatched() == job.dispatched(), "Dispatched", "is read-only");
    }
}
