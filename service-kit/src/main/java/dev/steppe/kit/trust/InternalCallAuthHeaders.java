package dev.steppe.kit.trust;

import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.version.SoftwareRelease;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The headers that authenticate an internal call. They never hold a shared secret, only a proof derived from it. */
public final class InternalCallAuthHeaders {
    public static final String ROLE_HEADER = "X-Steppe-Role";
    public static final String PROOF_HEADER = "X-Steppe-Proof";
    public static final String NODE_HEADER = "X-Steppe-Node";

    static final String SCHEDULER = "scheduler";
    static final String GATEWAY = "gateway";
    static final String JOINING_AGENT = "joining-agent";
    static final String NODE = "node";

    private final Map<String, String> headers;

    private InternalCallAuthHeaders(Map<String, String> headers) {
        this.headers = headers;
    }

    public static InternalCallAuthHeaders scheduler(String clusterSecret) {
        return derived(SCHEDULER, clusterSecret);
    }

    /** Gateways do not register, so each of their calls also names their release. */
    public static InternalCallAuthHeaders gateway(String clusterSecret) {
        return new InternalCallAuthHeaders(Map.of(
                ROLE_HEADER,
                GATEWAY,
                PROOF_HEADER,
                proof(GATEWAY, clusterSecret),
                SoftwareRelease.HEADER,
                SoftwareRelease.CURRENT.text()));
    }

    public static InternalCallAuthHeaders joiningAgent(String joinToken) {
        return derived(JOINING_AGENT, joinToken);
    }

    public static InternalCallAuthHeaders node(String id, String secret) {
        return new InternalCallAuthHeaders(Map.of(ROLE_HEADER, NODE, NODE_HEADER, id, PROOF_HEADER, secret));
    }

    /** Presents nothing, as a user of the public API does. */
    public static InternalCallAuthHeaders none() {
        return new InternalCallAuthHeaders(Map.of());
    }

    /** The role whose certificate must come with this value of {@link #ROLE_HEADER}. */
    public static Optional<ServiceRole> roleClaimedBy(@Nullable String header) {
        return Optional.ofNullable(header).map(role -> switch (role) {
            case NODE, JOINING_AGENT -> ServiceRole.AGENT;
            case GATEWAY -> ServiceRole.GATEWAY;
            default -> ServiceRole.SCHEDULER;
        });
    }

    public Map<String, String> headers() {
        return headers;
    }

    static String proof(String role, String secret) {
        return Secrets.derive(secret, "steppe role " + role);
    }

    private static InternalCallAuthHeaders derived(String role, String secret) {
        return new InternalCallAuthHeaders(Map.of(ROLE_HEADER, role, PROOF_HEADER, proof(role, secret)));
    }
}
