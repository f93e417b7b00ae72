package dev.steppe.scheduler.workload.policy;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.CsiPlugin;
import dev.steppe.model.job.Job;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.config.SubmitPolicy;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Checks a change to a job against the submit policies and the submitter's permissions.
 *
 * @param rights the submitter's permissions
 * @param override whether the submitter asked to override soft-mandatory policies
 */
public record SubmitPolicyEnforcer(CallerPermissions rights, boolean override) {
    /** For changes that Steppe makes itself, which must pass every policy and override none. */
    public static final SubmitPolicyEnforcer CLUSTER = new SubmitPolicyEnforcer(CallerPermissions.CLUSTER, false);

    /**
     * Refuses while the scheduler configuration rejects job registrations, unless the submitter has a management token.
     */
    public void checkRegistrationAllowed(StateTableReadAccess state) {
        if (rights.token().filter(AclToken::management).isEmpty()) {
            state.schedulerConfig().current().requireOpenToJobs();
        }
    }

    /** Refuses a job that mounts a volume, or runs a CSI plug-in, in a way that the submitter may not. */
    public void checkVolumes(Job job) {
        job.taskGroups().stream()
                .flatMap(group -> group.volumes().values().stream())
                .forEach(volume -> {
                    if (volume.isHost()) {
                        rights.require(
                                volume.writes() ? AclCapability.MOUNT_READWRITE : AclCapability.MOUNT_READONLY,
                                volume.source());
                    } else {
                        rights.require(AclCapability.CSI_MOUNT_VOLUME, job.namespace());
                    }
                });
        if (job.taskGroups().stream().anyMatch(CsiPlugin::isRunBy)) {
            rights.require(AclCapability.CSI_REGISTER_PLUGIN, job.namespace());
        }
    }

    /**
     * Checks a job against the submit policies: adds warnings to {@code problems}, or refuses.
     *
     * @param state the state before the change
     * @param changed the job after the change; called only if there is a policy
     */
    public void checkPolicies(StateTableReadAccess state, String namespace, Supplier<Job> changed, Problems problems) {
        List<String> refusals = new ArrayList<>();
        boolean overrides = override && rights.has(AclCapability.SENTINEL_OVERRIDE, namespace);
        Collection<SubmitPolicy> policies = state.rows(SubmitPolicy.TABLE).all();
        if (!policies.isEmpty()) {
            Job job = changed.get();
            Map<String, Object> inputs = SubmitPolicyCelVariables.of(
                    job, state.jobs().find(job.key()).orElse(null), rights);
            for (SubmitPolicy policy : policies) {
                CompiledCelRule.of(policy.policy()).failureReason(inputs).ifPresent(why -> {
                    String failure = describe(policy, why);
                    switch (policy.enforcementLevel()) {
                        case ADVISORY -> problems.warn(failure);
                        case SOFT_MANDATORY -> {
                            if (overrides) {
                                problems.warn(failure + "; overridden");
                            } else {
                                refusals.add(
                                        failure + "; a token with sentinel-override can pass it with PolicyOverride");
                            }
                        }
                        case HARD_MANDATORY -> refusals.add(failure);
                    }
                });
            }
        }
        if (override && !overrides) {
            refusals.addFirst("sentinel-override in the job's namespace, because it sets PolicyOverride");
            throw CallerPermissions.denied(String.join("\n", refusals));
        }
        if (!refusals.isEmpty()) {
            throw new Refusal(ErrorCode.POLICY_FAILED, String.join("\n", refusals));
        }
    }

    private static String describe(SubmitPolicy policy, String why) {
        String description = policy.description().isEmpty() ? "" : " (" + Problems.quote(policy.description()) + ")";
        return "%s policy %s failed%s: %s"
                .formatted(Json.name(policy.enforcementLevel()), Problems.quote(policy.name()), description, why);
    }
}
