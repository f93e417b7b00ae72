package dev.steppe.scheduler.fleet.volume.claim;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.protocol.Reports;
import dev.steppe.model.protocol.VolumeGrant;
import dev.steppe.model.volume.VolumeSpec;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.volume.VolumeClaim;
import dev.steppe.scheduler.store.schema.volume.VolumeTable;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.List;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The routes on which agents ask for their allocations' volumes, and give them back. */
@RestController
final class VolumeClaimController {
    private final StateCommandSubmitter commands;
    private final VolumeSecrets secrets;
    private final AclMode acl;

    VolumeClaimController(StateCommandSubmitter commands, VolumeSecrets secrets, AclMode acl) {
        this.acl = acl;
        this.commands = commands;
        this.secrets = secrets;
    }

    @PostMapping("/internal/v1/node/{id}/volumes/acquire")
    VolumeGrant.GrantReply acquire(
            @PathVariable String id, @RequestBody VolumeGrant.GrantRequest request, ApiRequest call) {
        List<VolumeClaim> claims = call.state().volumes().claimsOf(request.allocationId());
        if (!claims.isEmpty()) {
            call.await(claims.stream()
                    .map(it -> VolumeTable.scopeOfClaimsOn(it.volume()))
                    .toArray(BlockingQueryWatchScope[]::new));
        }
        return commands.run(tx -> {
            String waitingFor = new AcquireVolumesCommand(id, request.allocationId()).decide(tx);
            if (waitingFor.isEmpty()
                    && acl.on()
                    && !tx.volumes().claimsOf(request.allocationId()).stream().allMatch(it -> isOfKnownJob(tx, it))) {
                waitingFor = "its job, which the restored state lacks; run the job's file again";
            }
            List<VolumeGrant> grants = waitingFor.isEmpty()
                    ? tx.volumes().claimsOf(request.allocationId()).stream()
                            .map(claim -> ClaimTransitions.grantOf(
                                    claim,
                                    secrets.open(
                                            tx.volumes().find(claim.volume()).orElseThrow())))
                            .toList()
                    : List.of();
            return new VolumeGrant.GrantReply(
                    grants, waitingFor, tx.volumes().claims().index());
        });
    }

    @PostMapping("/internal/v1/node/{id}/volumes/release")
    Reports.Reply release(@PathVariable String id, @RequestBody VolumeGrant.GrantRequest request) {
        return new Reports.Reply(commands.run(tx -> ClaimTransitions.release(tx, id, request.allocationId())));
    }

    /** Only the node vouches for a claim that it brought back, so that opens no secrets unless a known job asks for it. */
    private static boolean isOfKnownJob(StateTableReadAccess state, VolumeClaim claim) {
        VolumeSpec volume = state.volumes().find(claim.volume()).orElseThrow().spec();
        return volume.type() == VolumeSpec.VolumeKind.HOST
                || state.allocations()
                        .find(claim.allocationId())
                        .filter(it -> !it.stray() && it.job().namespace().equals(volume.namespace()))
                        .filter(it -> state.releases().groupOf(it).volumes().values().stream()
                                .anyMatch(request -> !request.isHost()
                                        && request.sourceFor(it.index()).equals(volume.id())))
                        .isPresent();
    }
}
