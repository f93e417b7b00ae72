package dev.steppe.scheduler.security.mesh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.MeshService;
import dev.steppe.model.protocol.MeshState;
import dev.steppe.scheduler.security.keyring.SigningKeyStore;
import dev.steppe.scheduler.store.encryption.EncryptionSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MeshAgentControllerTest {
    private static final String SIDECAR =
            "'Networks': [{'Mode': 'bridge'}], 'Services': [{'Name': 'API', 'Connect': {'SidecarService': {}}}],";

    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final SigningKeyStore keys = new SigningKeyStore(
            new StoredSecretCipher(
                    new EncryptionSettings(null, List.of()), new SecretSettings("the cluster secret of a test", null)),
            writer);
    private final MeshAgentController controller =
            new MeshAgentController(keys, writer, new MeshSettings(Duration.ofHours(2)), new AclMode(true), writer);

    @BeforeEach
    void place() {
        writer.run(RegisterJobCommand.of(SampleData.job("shop", 1, "", SIDECAR)));
        writer.change(tx -> tx.put(SampleData.node("a")));
        writer.change(tx -> tx.put(SampleData.allocation(tx, "shop", 0, "a")));
    }

    @Test
    void aCertificateNamesItsWorkloadAndTheAuthoritysKeyIsStoredEncrypted() throws GeneralSecurityException {
        MeshState.SignedCertificate signed = sign("a", "api");
        X509Certificate leaf = parse(signed.certificate());

        leaf.verify(parse(signed.authority()).getPublicKey());
        assertThat(leaf.getSubjectX500Principal().getName()).isEqualTo("CN=api");
        assertThat(leaf.getBasicConstraints()).isEqualTo(-1);
        assertThat(leaf.getSubjectAlternativeNames().toString()).contains("/ns/default/svc/api/alloc/shop-0");
        assertThat(leaf.getNotAfter().toInstant()).isEqualTo(writer.instant().plus(Duration.ofHours(2)));
        SigningKey root = SigningKey.active(writer.state(), "mesh").orElseThrow();
        assertThat(Json.MAPPER.writeValueAsString(root)).doesNotContain(keys.privateKey(root));
        assertThat(sign("a", "api").authority()).isEqualTo(signed.authority());
    }

    @Test
    void aNodeGetsNoCertificateForAnotherNodesSidecarOrAnotherName() {
        assertThatThrownBy(() -> sign("b", "api")).isInstanceOf(Refusal.class);
        assertThatThrownBy(() -> sign("a", "bank")).isInstanceOf(Refusal.class);
    }

    @Test
    void anIntentionKeepsANameForItsNamespaceAfterTheJobHasGone() throws GeneralSecurityException {
        MeshService theirs = writer.run(new ClaimMeshNameCommand("api", "other", true));
        Intention intention = new Intention("api", "bank", Intention.Action.ALLOW, "", 0, 0);
        writer.change(tx -> tx.put(intention));
        assertThatThrownBy(() -> sign("a", "api")).hasMessageContaining("belongs to another namespace");

        writer.change(tx -> tx.delete(intention));
        sign("a", "api");
        assertThat(writer.state().rows(MeshTables.SERVICES).all())
                .extracting(it -> it.namespace() + " " + it.virtualAddress())
                .containsExactly("default " + theirs.virtualAddress());
    }

    @Test
    void namesWithOneHashGetDifferentAddressesAndUnheldNamesAreForgotten() {
        assertThat("an".hashCode()).isEqualTo("c0".hashCode());
        String first =
                writer.run(new ClaimMeshNameCommand("an", "default", true)).virtualAddress();

        assertThat(writer.run(new ClaimMeshNameCommand("c0", "default", true)).virtualAddress())
                .isNotEqualTo(first);
        assertThat(writer.state().rows(MeshTables.SERVICES).all())
                .extracting(MeshService::name)
                .containsExactly("c0");
    }

    private MeshState.SignedCertificate sign(String node, String service) throws GeneralSecurityException {
        String key = Base64.getEncoder()
                .encodeToString(KeyPairGenerator.getInstance("EC")
                        .generateKeyPair()
                        .getPublic()
                        .getEncoded());
        return controller.sign(writer.state(), node, new MeshState.CertificateRequest("shop-0", service, key));
    }

    private static X509Certificate parse(String pem) throws GeneralSecurityException {
        return (X509Certificate) CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(pem.getBytes(StandardCharsets.US_ASCII)));
    }
}
