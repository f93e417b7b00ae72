package dev.steppe.scheduler.discovery.kv;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.table.TableRows;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Consul's {@code /v1/session}. Rights to a session go by the name of its node. */
@RestController
@RequestMapping(ConsulRequest.ROUTES + "/session")
final class SessionController {
    private final StateCommandSubmitter commands;
    private final SessionWatcher watcher;

    record SessionView(
            String id,
            String name,
            String node,
            Duration lockDelay,
            String behavior,
            String ttl,
            List<String> nodeChecks,
            @Nullable List<String> serviceChecks,
            long createIndex,
            long modifyIndex) {
        static SessionView of(LockSession session) {
            return new SessionView(
                    session.id(),
                    session.name(),
                    session.nodeName(),
                    session.lockDelay(),
                    session.deletesKeys() ? "delete" : "release",
                    session.ttl(),
                    session.checks(),
                    null,
                    session.createIndex(),
                    session.createIndex());
        }
    }

    SessionController(StateCommandSubmitter commands, SessionWatcher watcher) {
        this.commands = commands;
        this.watcher = watcher;
    }

    /** Clients such as Patroni know two of their mistakes by Consul's status 500 and the first words of its message. */
    static ResponseEntity<Object> consulError(String message) {
        return ResponseEntity.internalServerError()
                .contentType(MediaType.TEXT_PLAIN)
                .header("X-Content-Type-Options", "nosniff")
                .body(message.getBytes(StandardCharsets.UTF_8));
    }

    @PutMapping("/create")
    ResponseEntity<Object> create(ConsulRequest call) {
        call.rights().requireAnywhere(AclCapability.WRITE_SESSION);
        call.refuseUnknownDatacenter();
        SessionRequest request = JsonInput.read(call.body(), SessionRequest.class);
        String node = request.node().isEmpty() ? call.node().name() : request.node();
        call.rights().require(AclCapability.WRITE_SESSION, node);
        return request.hasValidTtl()
                ? ResponseEntity.ok(
                        Map.of("ID", commands.run(request.toCommand(node)).id()))
                : consulError("Invalid Session TTL " + Problems.quote(request.ttl()) + ": it must be from 10s to 24h");
    }

    @PutMapping("/destroy/{session}")
    boolean destroy(@PathVariable String session, ConsulRequest call) {
        requireWrite(call, session);
        return commands.run(tx -> {
            tx.rows(LockSession.TABLE).find(session).ifPresent(found -> SessionWatcher.end(tx, found));
            return true;
        });
    }

    @PutMapping("/renew/{session}")
    List<SessionView> renew(@PathVariable String session, ConsulRequest call) {
        requireWrite(call, session);
        return commands.run(tx -> watcher.renew(tx, session))
                .map(found -> List.of(SessionView.of(found)))
                .orElseThrow(() -> Refusal.notFound("session", session));
    }

    @GetMapping("/info/{session}")
    Stream<SessionView> info(@PathVariable String session, ConsulRequest call) {
        return read(
                call,
                BlockingQueryWatchScope.of(LockSession.TABLE, session),
                rows -> rows.find(session).stream().toList());
    }

    @GetMapping("/node/{node}")
    Stream<SessionView> ofNode(@PathVariable String node, ConsulRequest call) {
        return read(
                call,
                BlockingQueryWatchScope.of(LockSession.TABLE, LockSession.BY_NODE, node),
                rows -> rows.in(LockSession.BY_NODE, node));
    }

    @GetMapping("/list")
    Stream<SessionView> list(ConsulRequest call) {
        return read(call, BlockingQueryWatchScope.of(LockSession.TABLE), TableRows::all);
    }

    private static Stream<SessionView> read(
            ConsulRequest call,
            BlockingQueryWatchScope scope,
            Function<TableRows<String, LockSession>, Collection<LockSession>> select) {
        call.rights().requireAnywhere(AclCapability.READ_SESSION);
        call.refuseUnknownDatacenter();
        return call.api()
                .scan(select.apply(call.api().await(scope).rows(LockSession.TABLE)))
                .filter(session -> call.rights().has(AclCapability.READ_SESSION, session.nodeName()))
                .map(SessionView::of);
    }

    /** A session never changes its node, and nobody knows its ID before it is stored, so this can precede the command. */
    private static void requireWrite(ConsulRequest call, String id) {
        call.rights().requireAnywhere(AclCapability.WRITE_SESSION);
        call.refuseUnknownDatacenter();
        call.api()
                .state()
                .rows(LockSession.TABLE)
                .find(id)
                .ifPresent(session -> call.rights().require(AclCapability.WRITE_SESSION, session.nodeName()));
    }
}
