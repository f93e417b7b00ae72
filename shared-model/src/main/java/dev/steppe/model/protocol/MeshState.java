package dev.steppe.model.protocol;

import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.MeshService;
import java.time.Duration;
import java.util.List;

/**
 * All that a node's sidecars need to know beside the catalogue.
 *
 * @param authority the certificate of the mesh's authority, in PEM; empty until it has signed something
 * @param enforced whether ACLs are on, so that the default is to deny and each name belongs to one namespace
 */
public record MeshState(
        long index, String authority, boolean enforced, List<Intention> intentions, List<MeshService> services) {
    public static final MeshState NONE = new MeshState(0, "", true, List.of(), List.of());

    /** @param publicKey the Base64 of its X.509 encoding; the private key never leaves the node */
    public record CertificateRequest(String allocationId, String service, String publicKey) {}

    /** Both certificates are in PEM. */
    public record SignedCertificate(String certificate, String authority, Duration lifetime) {}
}
