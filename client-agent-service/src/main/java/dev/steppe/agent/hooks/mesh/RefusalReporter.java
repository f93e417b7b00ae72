package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.spi.hook.TaskHookContext;
import dev.steppe.model.Problems;
import dev.steppe.model.mesh.RefusedConnection;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Turns the connections that a sidecar has refused into events of its task, few enough not to crowd out the others. */
final class RefusalReporter {
    private static final Duration QUIET_TIME = Duration.ofMinutes(30);
    private static final int MAX_RECENT = 5;

    private final TaskHookContext task;
    private final String service;
    private final Map<RefusedConnection, Instant> reported = new HashMap<>();

    RefusalReporter(TaskHookContext task, String service) {
        this.task = task;
        this.service = service;
    }

    void report(HaproxyAdminSocket proxy, LocalMesh.MeshView mesh) throws IOException {
        List<RefusedConnection> refused = new ArrayList<>();
        proxy.takeKeys(HaproxyConfig.REFUSED_CALLERS)
                .forEach(caller -> refused.add(new RefusedConnection(caller, service)));
        for (String address : proxy.takeKeys(HaproxyConfig.REFUSED_CALLS)) {
            mesh.state().services().stream()
                    .filter(called -> called.virtualAddress().equals(address))
                    .forEach(called -> refused.add(new RefusedConnection(service, called.name())));
        }
        Instant now = Instant.now();
        reported.entrySet()
                .removeIf(it -> it.getValue().isBefore(now.minus(QUIET_TIME))
                        || mesh.allows(it.getKey().source(), it.getKey().destination()));
        for (RefusedConnection connection : refused) {
            if (reported.size() < MAX_RECENT && reported.putIfAbsent(connection, now) == null) {
                String message = "Refused a connection from %s to %s, which the intentions do not allow"
                        .formatted(Problems.quote(connection.source()), Problems.quote(connection.destination()));
                task.emitEvent(RefusedConnection.EVENT_TYPE, message, connection.details());
            }
        }
    }
}
