package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.model.protocol.MeshState;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.spec.ECGenParameterSpec;
import java.time.Instant;
import java.util.Base64;

/**
 * A sidecar's certificate. Each has a new key, which is made on the node.
 *
 * @param pem the certificate and its private key
 */
record SidecarCertificate(String pem, String authority, Instant renewAt) {
    /** @throws Refusal if no scheduler signs it */
    static SidecarCertificate request(NodeSchedulerClient scheduler, String allocationId, String service) {
        KeyPair keys = newKeys();
        var request = new MeshState.CertificateRequest(
                allocationId,
                service,
                Base64.getEncoder().encodeToString(keys.getPublic().getEncoded()));
        MeshState.SignedCertificate signed =
                scheduler.post("mesh/certificate", request, MeshState.SignedCertificate.class);
        String key = Base64.getMimeEncoder(64, new byte[] {'\n'})
                .encodeToString(keys.getPrivate().getEncoded());
        return new SidecarCertificate(
                signed.certificate() + "-----BEGIN PRIVATE KEY-----\n" + key + "\n-----END PRIVATE KEY-----\n",
                signed.authority(),
                Instant.now().plus(signed.lifetime().dividedBy(3)));
    }

    private static KeyPair newKeys() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public String toString() {
        return "SidecarCertificate[to renew at " + renewAt + "]";
    }
}
