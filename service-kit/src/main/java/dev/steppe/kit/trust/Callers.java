package dev.steppe.kit.trust;

import dev.steppe.kit.settings.StartupFailure;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.Map;

/** Tells a scheduler who is calling. Without a join token it admits no new agent. */
public final class Callers {
    private final Map<String, String> proofByRole = new HashMap<>();

    public Callers(SecretSettings secrets) {
        expect(Credential.SCHEDULER, secrets.requireClusterSecret());
        expect(Credential.GATEWAY, secrets.requireClusterSecret());
        String joinToken = secrets.joinToken();
        if (joinToken != null && !joinToken.isBlank()) {
            if (joinToken.equals(secrets.clusterSecret())) {
                throw new StartupFailure("STEPPE_JOIN_TOKEN must differ from STEPPE_CLUSTER_SECRET,"
                        + " or every agent could pass as a scheduler");
            }
            expect(Credential.JOINING_AGENT, joinToken);
        }
    }

    /** The caller, or a 403 if it presents no credential or a wrong one. */
    public Caller identify(HttpServletRequest request) {
        String role = request.getHeader(Credential.ROLE_HEADER);
        String proof = request.getHeader(Credential.PROOF_HEADER);
        String node = request.getHeader(Credential.NODE_HEADER);
        if (role == null || proof == null || proof.isEmpty()) {
            throw denied("internal routes are for Steppe's own services");
        }
        if (role.equals(Credential.NODE) && node != null) {
            return new Caller.Node(node, proof);
        }
        String expected = proofByRole.get(role);
        if (expected == null || !Secrets.equal(proof, expected)) {
            String variable = role.equals(Credential.JOINING_AGENT) ? "STEPPE_JOIN_TOKEN" : "STEPPE_CLUSTER_SECRET";
            throw denied("the caller's " + variable + " is not the scheduler's");
        }
        return switch (role) {
            case Credential.SCHEDULER -> new Caller.Scheduler();
            case Credential.GATEWAY -> new Caller.Gateway();
            default -> new Caller.JoiningAgent();
        };
    }

    private void expect(String role, String secret) {
        proofByRole.put(role, Credential.proof(role, secret));
    }

    private static Refusal denied(String why) {
        return Refusal.forbidden("Permission denied: " + why);
    }
}
