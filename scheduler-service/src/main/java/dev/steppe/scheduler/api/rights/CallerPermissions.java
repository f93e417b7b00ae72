package dev.steppe.scheduler.api.rights;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.acl.AclToken;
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

    /** Without {@code grants}, nothing is forbidden. */
    CallerPermissions(String name, @Nullable AclToken token, List<String> policies, @Nullable MergedAclRules grants) {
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
                || (!grants.capabilitiesFor(AclResourceKind.SERVICE, service).denied()
                        && has(AclCapability.READ_JOB, namespace));
    }

    public boolean hasAnywhere(AclCapability capability) {
        return grants == null || grants.anywhere(capability);
    }

    /** Whether the caller has any capability in a namespace, and so may know that it exists. */
    public boolean maySeeNamespace(String namespace) {
        if (grants == null) {
            return true;
        }
        AclCapabilitySet grant = grants.capabilitiesFor(AclResourceKind.NAMESPACE, namespace);
        return !grant.denied() && (!grant.capabilities().isEmpty() || grants.anyVariableIn(namespace));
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
