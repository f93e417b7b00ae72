package dev.steppe.scheduler.security.mesh;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.protocol.MeshState;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.security.keyring.SigningKeyStore;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Tells agents the state of the mesh, and signs for the sidecars that they run and for no others. */
@RestController
final class MeshAgentController {
    private static final String PURPOSE = "mesh";

    private final SigningKeyStore keys;
    private final StateCommandSubmitter commands;
    private final MeshSettings settings;
    private final AclMode acl;
    private final InstantSource clock;

    MeshAgentController(
            SigningKeyStore keys,
            StateCommandSubmitter commands,
            MeshSettings settings,
            AclMode acl,
            InstantSource clock) {
        this.keys = keys;
        this.commands = commands;
        this.settings = settings;
        this.acl = acl;
        this.clock = clock;
    }

    @GetMapping("/internal/v1/node/{id}/mesh")
    MeshState watch(ApiRequest query) {
        BlockingQueryWatchScope[] scopes = {
            BlockingQueryWatchScope.of(MeshTables.INTENTIONS),
            BlockingQueryWatchScope.of(MeshTables.SERVICES),
            BlockingQueryWatchScope.of(SigningKey.TABLE)
        };
        ClusterState state = query.await(scopes);
        return new MeshState(
                Stream.of(scopes).mapToLong(scope -> scope.indexIn(state)).reduce(1, Math::max),
                SigningKey.active(state, PURPOSE).map(SigningKey::publicKey).orElse(""),
                acl.on(),
                state.rows(MeshTables.INTENTIONS).all().stream()
                        .map(it -> it.withDescription(""))
                        .toList(),
                List.copyOf(state.rows(MeshTables.SERVICES).all()));
    }

    @PostMapping("/internal/v1/node/{id}/mesh/certificate")
    MeshState.SignedCertificate sign(
            @PathVariable String id, @RequestBody MeshState.CertificateRequest request, ApiRequest call) {
        return sign(call.state(), id, request);
    }

    MeshState.SignedCertificate sign(ClusterState state, String nodeId, MeshState.CertificateRequest request) {
        // Only its node vouches for the job of a stray allocation.
        Allocation allocation = state.allocations()
                .find(request.allocationId())
                .filter(found ->
                        found.nodeId().equals(nodeId) && !found.status().ended() && !found.stray())
                .filter(found -> state.jobs().of(found).group(found.group()).stream()
                        .flatMap(Sidecar::servicesOf)
                        .anyMatch(request.service()::equals))
                .orElseThrow(() -> Refusal.notFound("running allocation with this sidecar", request.allocationId()));
        String namespace = allocation.job().namespace();
        if (state.rows(MeshTables.SERVICES)
                .find(request.service())
                .filter(claim -> claim.namespace().equals(namespace))
                .isEmpty()) {
            commands.run(new ClaimMeshNameCommand(request.service(), namespace, acl.on()));
        }
        Instant now = clock.instant();
        SigningKey root = keys.active(state, PURPOSE, () -> MeshCertificateAuthority.createRoot(now));
        String identity = "spiffe://%s.steppe/ns/%s/svc/%s/alloc/%s"
                .formatted(root.id(), namespace, request.service(), allocation.id());
        SigningKeyStore.KeyMaterial material = new SigningKeyStore.KeyMaterial(root.publicKey(), keys.privateKey(root));
        Duration lifetime = settings.meshCertificateTtl();
        return new MeshState.SignedCertificate(
                MeshCertificateAuthority.issue(material, request, identity, now, lifetime), root.publicKey(), lifetime);
    }
}
