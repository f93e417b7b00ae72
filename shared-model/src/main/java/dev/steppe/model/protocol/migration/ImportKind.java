package dev.steppe.model.protocol.migration;

/** The kinds of object that an import copies. Each comes after those that it may depend on. */
public enum ImportKind {
    QUOTA("quota"),
    NAMESPACE("namespace"),
    NODE_POOL("node pool"),
    SCHEDULER_CONFIG("scheduler configuration"),
    ACL_POLICY("ACL policy"),
    ACL_ROLE("ACL role"),
    AUTH_METHOD("auth method"),
    BINDING_RULE("binding rule"),
    ACL_TOKEN("ACL token"),
    VARIABLE("variable"),
    VOLUME("volume"),
    JOB("job"),
    KEY("key"),
    INTENTION("intention"),
    SERVICE("service");

    private final String label;

    ImportKind(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    /** Whether objects of other kinds can name one of this. */
    public boolean mayBeNeeded() {
        return compareTo(AUTH_METHOD) <= 0;
    }

    public boolean needsAcls() {
        return switch (this) {
            case ACL_POLICY, ACL_ROLE, AUTH_METHOD, BINDING_RULE, ACL_TOKEN -> true;
            default -> false;
        };
    }
}
