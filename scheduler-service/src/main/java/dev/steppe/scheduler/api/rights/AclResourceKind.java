package dev.steppe.scheduler.api.rights;

import java.util.Locale;

/** A kind of resource that a policy has rules about. */
enum AclResourceKind {
    NAMESPACE,
    VARIABLES,
    NODE_POOL,
    HOST_VOLUME,
    NODE,
    AGENT,
    OPERATOR,
    /** These three are Consul's: a rule names one exactly, or by a prefix. Sessions go by the name of their node. */
    KEY,
    SERVICE,
    SESSION,
    QUOTA,
    /** Steppe has no plugins, but policies that mention them are valid. */
    PLUGIN;

    boolean goesByPrefix() {
        return this == KEY || this == SERVICE || this == SESSION;
    }

    /** The block's name in a policy. */
    String blockName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
