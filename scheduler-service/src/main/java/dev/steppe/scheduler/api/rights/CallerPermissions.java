package dev.steppe.scheduler.api.rights;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.quota.QuotaTable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Who a caller is, and what they may do. */
public final class CallerPermissions {
    /** Every caller while ACLs are off. */
    public static final CallerPermissions UNRESTRICTED = new CallerPermissions("", null, List.of(), null);

    /** Steppe itself, acting on nobody's request. */
    public static final CallerPermissions CLUSTER = new CallerPermissions("steppe", null, List.of(), null);

    private final String name;
    private final @Nullable AclToken token;
    private final List<String> policies;
    private final @Nullable MergedAclRules grants;
    private final @Nullable Workload workload;

    /** A task as a caller. Beside what its policies grant, it reads {@code ownVariables} and the catalogue. */
    public record Workload(
            String allocationId,
            String namespace,
            List<String> ownVariables,
            @Nullable Instant expiresAt) {}

    /** Without {@code grants}, nothing is forbidden. */
    CallerPermissions(String name, @Nullable AclToken token, List<String> policies, @Nullable MergedAclRules grants) {
        this(name, token, policies, grants, null);
    }

    CallerPermissions(
            String name,
            @Nullable AclToken token,
            List<String> policies,
            @Nullable MergedAclRules grants,
            @Nullable Workload workload) {
        this.workload = workload;
        this.name = name;
        this.token = token;
        this.policies = policies;
        this.grants = grants;
    }

    public static Refusal denied(String needed) {
        return Refusal.forbidden("Permission denied: this needs " + needed);
    }

    public String name() {
        return name;
    }

    public Optional<AclToken> token() {
        return Optional.ofNullable(token);
    }

    public Optional<Workload> workload() {
        return Optional.ofNullable(workload);
    }

    /** When the caller's token, of either kind, stops being valid. */
    public Optional<Instant> expiresAt() {
        return token().map(AclToken::expirationTime).or(() -> workload().map(Workload::expiresAt));
    }

    /** Empty for a caller without an ACL token. */
    public String accessorId() {
        return token == null ? "" : token.accessorId();
    }

    /** The names of the token's own policies and of its roles' policies. */
    public List<String> policies() {
        return policies;
    }

    public boolean isManagement() {
        return grants == null;
    }

    /** For a resource that has no name: nodes, the agent or the operator. */
    public boolean has(AclCapability capability) {
        return has(capability, "");
    }

    /** For a namespace, a node pool, a host volume, a key, a service, or the sessions of a node. */
    public boolean has(AclCapability capability, String name) {
        return grants == null
                || grants.capabilitiesFor(capability.resourceKind(), name)
                        .capabilities()
                        .contains(capability);
    }

    /** For a variable. Denying a namespace also denies its variables. */
    public boolean has(AclCapability capability, String namespace, String path) {
        return grants == null
                || (workload != null
                        && (capability == AclCapability.READ_VARIABLE || capability == AclCapability.LIST_VARIABLES)
                        && workload.namespace().equals(namespace)
                        && workload.ownVariables().contains(path))
                || (!grants.capabilitiesFor(AclResourceKind.NAMESPACE, namespace)
                                .denied()
                        && has(capability, MergedAclRules.variable(namespace, path)));
    }

    /** For all keys that start with {@code prefix}, whether or not they exist. */
    public boolean hasEverywhereUnder(AclCapability capability, String prefix) {
        return grants == null || grants.everywhereUnder(capability, prefix);
    }

    /** A service is read by a rule about its name or else, unless that denies it, by read-job in its namespace. */
    public boolean mayReadService(String namespace, String service) {
        return grants == null
                || has(AclCapability.READ_SERVICE, service)
                || (!grants.capabilitiesFor(AclResourceKind.SERVICE, service).denied() && mayReadCatalog(namespace));
    }

    /** Every task may read the services of every namespace that no policy of its own denies it. */
    public boolean mayReadCatalog(String namespace) {
        return grants == null
                || has(AclCapability.READ_JOB, namespace)
                || (workload != null
                        && !grants.capabilitiesFor(AclResourceKind.NAMESPACE, namespace)
                                .denied());
    }

    /** For whichever of a namespace and a name the capability goes by. An empty one stands for any. */
    public boolean hasFor(AclCapability capability, String namespace, String name) {
        return switch (capability.resourceKind()) {
            case NAMESPACE -> namespace.isEmpty() ? hasAnywhere(capability) : has(capability, namespace);
            case VARIABLES -> name.isEmpty() ? hasAnywhere(capability) : has(capability, namespace, name);
            case NODE, AGENT, OPERATOR, QUOTA, PLUGIN -> has(capability);
            case NODE_POOL, HOST_VOLUME, KEY, SERVICE, SESSION ->
                name.isEmpty() ? hasAnywhere(capability) : has(capability, name);
        };
    }

    public boolean hasAnywhere(AclCapability capability) {
        return grants == null || grants.anywhere(capability);
    }

    /** Whether the caller has any capability in a namespace, and so may know that it exists. */
    public boolean maySeeNamespace(String namespace) {
        if (grants == null || (workload != null && workload.namespace().equals(namespace))) {
            return true;
        }
        AclCapabilitySet grant = grants.capabilitiesFor(AclResourceKind.NAMESPACE, namespace);
        return !grant.denied() && (!grant.capabilities().isEmpty() || grants.anyVariableIn(namespace));
    }

    /** Whoever may see a namespace may also read the quota that limits it, unless a policy denies quotas. */
    public boolean mayReadQuota(QuotaTable quotas, String name) {
        return grants == null
                || has(AclCapability.READ_QUOTAS)
                || (!grants.capabilitiesFor(AclResourceKind.QUOTA, "").denied()
                        && quotas.namespacesOf(name).stream().anyMatch(this::maySeeNamespace));
    }

    public void requireAnywhere(AclCapability capability) {
        if (!hasAnywhere(capability)) {
            throw denied(capability.toString());
        }
    }

    public void require(AclCapability capability, String name) {
        if (!has(capability, name)) {
            throw denied(capability + " on " + Problems.quote(name));
        }
    }

    public void require(AclCapability capability, String namespace, String path) {
        if (!has(capability, namespace, path)) {
            throw denied(capability + " on " + Problems.quote(path) + " in namespace " + Problems.quote(namespace));
        }
    }
}
