package dev.steppe.scheduler.security.access;

import dev.steppe.kit.guard.AuthorizationRequest;
import dev.steppe.scheduler.api.BlockingQueryNotifier;
import dev.steppe.scheduler.api.RequestAuthorization;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.schema.acl.AclRoleTable;
import dev.steppe.scheduler.store.schema.acl.AclTokenTable;
import dev.steppe.scheduler.store.schema.acl.SigningKey;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateReplica;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Authorizes the requests that gateways and agents serve themselves. */
@RestController
final class AuthorizationController {
    private static final List<BlockingQueryWatchScope> ACLS = List.of(
            BlockingQueryWatchScope.of(AclTokenTable.TABLE),
            BlockingQueryWatchScope.of(AclPolicyTable.TABLE),
            BlockingQueryWatchScope.of(AclRoleTable.TABLE));

    private final AclInterceptor aclInterceptor;
    private final StateReplica replica;
    private final BlockingQueryNotifier notifier;
    private final InstantSource clock;

    AuthorizationController(
            AclInterceptor aclInterceptor, StateReplica replica, BlockingQueryNotifier notifier, InstantSource clock) {
        this.aclInterceptor = aclInterceptor;
        this.replica = replica;
        this.notifier = notifier;
        this.clock = clock;
    }

    @PostMapping(AuthorizationRequest.AUTHORIZE)
    void authorize(@RequestBody AuthorizationRequest call, HttpServletRequest request) {
        aclInterceptor.authorize(call, request);
    }

    @PostMapping({AuthorizationRequest.WATCH, "/internal/v1/node/{id}/authorize/watch"})
    boolean watch(@RequestBody AuthorizationRequest call, HttpServletRequest request) {
        RequestAuthorization authorization = aclInterceptor.authorizationFor(call, request);
        if (authorization.equals(RequestAuthorization.OPEN)) {
            return false;
        }
        Duration untilExpiry = authorization
                .rights()
                .expiresAt()
                .map(end -> Duration.between(clock.instant(), end))
                .filter(left -> left.compareTo(AuthorizationRequest.WATCH_TIME) < 0)
                .orElse(AuthorizationRequest.WATCH_TIME);
        List<BlockingQueryWatchScope> watched = new ArrayList<>(ACLS);
        authorization.rights().workload().ifPresent(task -> {
            watched.add(BlockingQueryWatchScope.of(AllocationTable.TABLE, task.allocationId()));
            watched.add(BlockingQueryWatchScope.of(SigningKey.TABLE));
        });
        notifier.await(
                replica::state,
                watched,
                _ -> {
                    authorization.reauthorize();
                    return false;
                },
                untilExpiry);
        return true;
    }
}
