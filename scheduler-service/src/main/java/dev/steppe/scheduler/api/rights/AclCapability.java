package dev.steppe.scheduler.api.rights;

import java.util.List;
import java.util.stream.Stream;

/**
 * One thing that a policy can allow: its kind of resource, its name in a policy, and the {@code policy} levels that
 * include it.
 */
public enum AclCapability {
    LIST_JOBS(AclResourceKind.NAMESPACE, "list-jobs", "read write"),
    PARSE_JOB(AclResourceKind.NAMESPACE, "parse-job", "read write"),
    READ_JOB(AclResourceKind.NAMESPACE, "read-job", "read write"),
    SUBMIT_JOB(AclResourceKind.NAMESPACE, "submit-job", "write"),
    DISPATCH_JOB(AclResourceKind.NAMESPACE, "dispatch-job", "write"),
    READ_LOGS(AclResourceKind.NAMESPACE, "read-logs", "write"),
    READ_FS(AclResourceKind.NAMESPACE, "read-fs", "write"),
    ALLOC_EXEC(AclResourceKind.NAMESPACE, "alloc-exec", "write"),
    ALLOC_NODE_EXEC(AclResourceKind.NAMESPACE, "alloc-node-exec", ""),
    ALLOC_LIFECYCLE(AclResourceKind.NAMESPACE, "alloc-lifecycle", "write"),
    LIST_SCALING_POLICIES(AclResourceKind.NAMESPACE, "list-scaling-policies", "read write scale"),
    READ_SCALING_POLICY(AclResourceKind.NAMESPACE, "read-scaling-policy", "read write scale"),
    READ_JOB_SCALING(AclResourceKind.NAMESPACE, "read-job-scaling", "read write scale"),
    SCALE_JOB(AclResourceKind.NAMESPACE, "scale-job", "write scale"),
    SENTINEL_OVERRIDE(AclResourceKind.NAMESPACE, "sentinel-override", ""),

    CSI_REGISTER_PLUGIN(AclResourceKind.NAMESPACE, "csi-register-plugin", ""),
    CSI_WRITE_VOLUME(AclResourceKind.NAMESPACE, "csi-write-volume", "write"),
    CSI_READ_VOLUME(AclResourceKind.NAMESPACE, "csi-read-volume", "read write"),
    CSI_LIST_VOLUME(AclResourceKind.NAMESPACE, "csi-list-volume", "read write"),
    CSI_MOUNT_VOLUME(AclResourceKind.NAMESPACE, "csi-mount-volume", "write"),
    // These two allow nothing in Steppe, but policies that name them are valid.
    SUBMIT_RECOMMENDATION(AclResourceKind.NAMESPACE, "submit-recommendation", ""),

    READ_PLUGINS(AclResourceKind.PLUGIN, "read", "list read write"),

    LIST_VARIABLES(AclResourceKind.VARIABLES, "list", ""),
    READ_VARIABLE(AclResourceKind.VARIABLES, "read", ""),
    WRITE_VARIABLE(AclResourceKind.VARIABLES, "write", ""),
    DESTROY_VARIABLE(AclResourceKind.VARIABLES, "destroy", ""),

    READ_POOL(AclResourceKind.NODE_POOL, "read", "read write"),
    WRITE_POOL(AclResourceKind.NODE_POOL, "write", "write"),
    DELETE_POOL(AclResourceKind.NODE_POOL, "delete", "write"),

    MOUNT_READONLY(AclResourceKind.HOST_VOLUME, "mount-readonly", "read write"),
    MOUNT_READWRITE(AclResourceKind.HOST_VOLUME, "mount-readwrite", "write"),

    READ_NODES(AclResourceKind.NODE, "read", "read write"),
    WRITE_NODES(AclResourceKind.NODE, "write", "write"),
    READ_AGENT(AclResourceKind.AGENT, "read", "read write"),
    WRITE_AGENT(AclResourceKind.AGENT, "write", "write"),
    READ_OPERATOR(AclResourceKind.OPERATOR, "read", "read write"),
    WRITE_OPERATOR(AclResourceKind.OPERATOR, "write", "write"),

    READ_QUOTAS(AclResourceKind.QUOTA, "read", "read write"),
    WRITE_QUOTAS(AclResourceKind.QUOTA, "write", "write"),

    READ_KEY(AclResourceKind.KEY, "read", "list read write"),
    WRITE_KEY(AclResourceKind.KEY, "write", "write"),
    READ_SERVICE(AclResourceKind.SERVICE, "read", "read write"),
    WRITE_SERVICE(AclResourceKind.SERVICE, "write", "write"),
    // A service rule gives these by its "intentions".
    READ_INTENTIONS(AclResourceKind.SERVICE, "read-intentions", ""),
    WRITE_INTENTIONS(AclResourceKind.SERVICE, "write-intentions", ""),
    READ_SESSION(AclResourceKind.SESSION, "read", "read write"),
    WRITE_SESSION(AclResourceKind.SESSION, "write", "write");

    private final AclResourceKind kind;
    private final String policyName;
    private final String levels;

    AclCapability(AclResourceKind kind, String word, String levels) {
        this.kind = kind;
        this.policyName = word;
        this.levels = levels;
    }

    static Stream<AclCapability> ofKind(AclResourceKind kind) {
        return Stream.of(values()).filter(it -> it.kind == kind);
    }

    AclResourceKind resourceKind() {
        return kind;
    }

    String policyName() {
        return policyName;
    }

    List<String> levels() {
        return levels.isEmpty() ? List.of() : List.of(levels.split(" "));
    }

    /** This capability and the lesser one that comes with it. */
    Stream<AclCapability> withImplied() {
        return switch (this) {
            case READ_VARIABLE, WRITE_VARIABLE -> Stream.of(this, LIST_VARIABLES);
            case MOUNT_READWRITE -> Stream.of(this, MOUNT_READONLY);
            default -> Stream.of(this);
        };
    }

    /** As messages name it: {@code read-job}, {@code node:read}. */
    @Override
    public String toString() {
        return kind == AclResourceKind.NAMESPACE ? policyName : kind.blockName() + ":" + policyName;
    }
}
