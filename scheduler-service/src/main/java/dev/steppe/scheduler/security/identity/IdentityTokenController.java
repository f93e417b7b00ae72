package dev.steppe.scheduler.security.identity;

import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.IdentityTokenRequest;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.state.ClusterState;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Gives an agent the tokens of the tasks that it runs, and of no others, and checks those that tasks present to it. */
@RestController
final class IdentityTokenController {
    private final ObjectProvider<WorkloadTokenSigner> signer;
    private final AclResolver resolver;

    IdentityTokenController(ObjectProvider<WorkloadTokenSigner> signer, AclResolver resolver) {
        this.signer = signer;
        this.resolver = resolver;
    }

    /** Refuses a caller of the task API who has no valid token, whether or not ACLs are on. */
    @PostMapping("/internal/v1/node/{id}/authenticate")
    void authenticate(ApiRequest call) {
        if (call.secret().isEmpty()) {
            throw CallerPermissions.denied("a token");
        }
        CallerPermissions _ = resolver.of(call.secret(), call.state());
    }

    @PostMapping("/internal/v1/node/{id}/identity")
    IdentityTokenRequest.Reply sign(
            @PathVariable String id, @RequestBody IdentityTokenRequest request, ApiRequest call) {
        ClusterState state = call.state();
        Allocation allocation = state.allocations()
                .find(request.allocationId())
                .filter(found -> found.nodeId().equals(id) && !found.status().ended())
                .orElseThrow(() -> Refusal.notFound("running allocation", request.allocationId()));
        if (allocation.stray()) { // only the node vouches for its job
            throw Refusal.conflict(
                    "the cluster's state was restored or lost, and does not account for this allocation yet");
        }
        boolean hasTask = state.jobs().of(allocation).taskGroups().stream()
                .filter(group -> group.name().equals(allocation.group()))
                .flatMap(group -> group.tasks().stream())
                .anyMatch(task -> task.name().equals(request.task()));
        if (!hasTask) {
            throw Refusal.notFound("task", request.task());
        }
        return new IdentityTokenRequest.Reply(signer.getObject().sign(state, allocation, request));
    }
}
