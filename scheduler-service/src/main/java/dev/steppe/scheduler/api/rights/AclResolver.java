package dev.steppe.scheduler.api.rights;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.table.TableRows;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Resolves a token or a task to its permissions, always from the state that it is given. */
@Component
public final class AclResolver {
    private static final String ANONYMOUS = "anonymous";
    private static final String JOBS_PATH = "nomad/jobs";
    private static final int MAX_CACHED = 10_000;

    private final AclMode acl;
    private final InstantSource clock;
    private volatile PolicyCache cache =
            new PolicyCache(ClusterState.EMPTY.aclPolicies().rows());

    /** The merged rules for each set of policy names. It is valid until any policy changes. */
    private record PolicyCache(TableRows<String, AclPolicy> policies, Map<List<String>, MergedAclRules> mergedRules) {
        PolicyCache(TableRows<String, AclPolicy> policies) {
            this(policies, new ConcurrentHashMap<>());
        }
    }

    public AclResolver(AclMode acl, InstantSource clock) {
        this.acl = acl;
        this.clock = clock;
    }

    /** What is stored in place of a secret. Secrets are random, so a slow hash would add nothing. */
    public static String hash(String secret) {
        return Secrets.derive(secret, "steppe acl token");
    }

    /** Without a secret, the caller has the anonymous policy. An unknown or expired secret is refused. */
    public CallerPermissions of(String secret, StateTableReadAccess state) {
        if (secret.isEmpty()) {
            return new CallerPermissions(ANONYMOUS, null, List.of(ANONYMOUS), merge(List.of(ANONYMOUS), state));
        }
        if (secret.contains(".")) { // a JWT, since an ACL token's secret is a UUID
            WorkloadTokenVerifier.Verified verified = WorkloadTokenVerifier.verify(secret, state, clock.instant());
            return ofWorkload(verified.allocation(), verified.task(), verified.expiresAt(), state);
        }
        String hash = hash(secret);
        AclToken token = state.aclTokens()
                .withSecretHash(hash)
                .filter(found -> Secrets.equal(hash, found.secretHash()))
                .orElseThrow(() -> Refusal.forbidden("Permission denied: ACL token not found"));
        if (token.expiredAt(clock.instant())) {
            throw Refusal.forbidden("Permission denied: ACL token expired");
        }
        Stream<String> fromRoles = state.aclRoles()
                .of(token)
                .flatMap(role -> role.policies().stream())
                .map(AclRole.Link::name);
        List<String> policies = Stream.concat(token.policies().stream(), fromRoles)
                .distinct()
                .sorted()
                .toList();
        return new CallerPermissions(token.name(), token, policies, token.management() ? null : merge(policies, state));
    }

    /**
     * What a task's templates may do with the variables of its namespace: read those of its job, its group and itself,
     * and whatever the policies bound to it allow. A periodic or dispatched child counts as its parent.
     */
    public BiPredicate<AclCapability, String> ofTask(Allocation allocation, String task, StateTableReadAccess state) {
        if (!acl.on()) {
            return (_, _) -> true;
        }
        if (allocation.stray()) {
            return (_, _) -> false; // only the node vouches for a stray allocation's job
        }
        CallerPermissions rights = ofWorkload(allocation, task, null, state);
        return (capability, path) -> rights.has(capability, allocation.job().namespace(), path);
    }

    private CallerPermissions ofWorkload(
            Allocation allocation, String task, @Nullable Instant expiresAt, StateTableReadAccess state) {
        JobKey owner = ownerOf(state.jobs().of(allocation));
        List<String> bound = boundTo(allocation, task, state).policies();
        String ofJob = JOBS_PATH + "/" + owner.id();
        String ofGroup = ofJob + "/" + allocation.group();
        List<String> own = List.of(JOBS_PATH, ofJob, ofGroup, ofGroup + "/" + task);
        return new CallerPermissions(
                "task " + task + " of allocation " + allocation.id(),
                null,
                bound,
                merge(bound, state),
                new CallerPermissions.Workload(allocation.id(), owner.namespace(), own, expiresAt));
    }

    /** What the policies that are bound to a task grant it. */
    public CallerPermissions boundTo(Allocation allocation, String task, StateTableReadAccess state) {
        if (!acl.on()) {
            return CallerPermissions.UNRESTRICTED;
        }
        return allocation.stray()
                ? new CallerPermissions(task, null, List.of(), merge(List.of(), state))
                : boundTo(state.jobs().of(allocation), allocation.group(), task, state);
    }

    private CallerPermissions boundTo(Job job, String group, String task, StateTableReadAccess state) {
        List<String> bound = state.aclPolicies().boundTo(ownerOf(job)).stream()
                .filter(policy -> requireNonNull(policy.jobAcl()).covers(group, task))
                .map(AclPolicy::name)
                .toList();
        return new CallerPermissions(task, null, bound, merge(bound, state));
    }

    /** The job whose rights and identity this job's tasks have: itself, or the parent that launched it. */
    public static JobKey ownerOf(Job job) {
        // A submitter can write any ParentID, but only a launched job's ID starts with it.
        boolean launched = !job.parentId().isEmpty() && job.id().startsWith(job.parentId() + "/");
        return new JobKey(job.namespace(), launched ? job.parentId() : job.id());
    }

    /** What policies would let a task of this job do with variables, beyond its own, once it runs. */
    public BiPredicate<AclCapability, String> ofFutureTask(
            Job job, String group, String task, StateTableReadAccess state) {
        CallerPermissions granted = boundTo(job, group, task, state);
        return (capability, path) -> !acl.on() || granted.has(capability, job.namespace(), path);
    }

    private MergedAclRules merge(List<String> names, StateTableReadAccess state) {
        PolicyCache current = cache;
        if (!current.policies().equals(state.aclPolicies().rows())
                || current.mergedRules().size() > MAX_CACHED) {
            current = new PolicyCache(state.aclPolicies().rows());
            cache = current;
        }
        return current.mergedRules().computeIfAbsent(names, _ -> {
            MergedAclRules grants = new MergedAclRules();
            names.stream()
                    .flatMap(name -> state.aclPolicies().find(name).stream())
                    .forEach(policy -> AclPolicyRules.parse(policy.rules()).addTo(grants, new Problems()));
            return grants;
        });
    }
}
