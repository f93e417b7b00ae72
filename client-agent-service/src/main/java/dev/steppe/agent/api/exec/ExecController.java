package dev.steppe.agent.api.exec;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.driver.ExecSession;
import dev.steppe.driver.RunningTask;
import dev.steppe.kit.socket.TextWebSocket;
import dev.steppe.kit.socket.WebSocketConnector;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** Serves {@code alloc exec}, which runs a command inside a task over a WebSocket. */
@RestController
@Import(WebSocketConnector.class)
final class ExecController {
    private static final Logger log = LoggerFactory.getLogger(ExecController.class);
    private static final int MAX_SESSIONS = 128;

    private final AllocationManager allocations;
    private final Semaphore sessions = new Semaphore(MAX_SESSIONS);

    ExecController(AllocationManager allocations) {
        this.allocations = allocations;
    }

    /** A request without a WebSocket upgrade only checks that the command could be run. */
    @GetMapping("/v1/client/allocation/{id}/exec")
    void exec(
            @PathVariable String id,
            @RequestParam String task,
            @RequestParam String command,
            @RequestParam(defaultValue = "false") boolean tty,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        List<String> arguments = parse(command);
        RunningTask running = allocations
                .require(id)
                .task(task)
                .running()
                .orElseThrow(() -> Refusal.conflict("task " + Problems.quote(task) + " is not running"));
        if (!WebSocketConnector.isUpgrade(request)) {
            response.setStatus(HttpStatus.NO_CONTENT.value());
            return;
        }
        // Only the program is logged, because its arguments may hold secrets.
        log.info(
                "Running {} in task {} of allocation {}",
                Problems.quote(arguments.getFirst()),
                Problems.quote(task),
                id);
        WebSocketConnector.accept(
                request,
                response,
                socket -> ExecWebSocketBridge.startThread(() -> runSession(socket, running, arguments, tty)));
    }

    private void runSession(TextWebSocket socket, RunningTask task, List<String> command, boolean terminal) {
        if (!sessions.tryAcquire()) {
            socket.fail("this node already runs " + MAX_SESSIONS + " commands; end some");
            return;
        }
        try (ExecSession session = task.exec(command, terminal)) {
            new ExecWebSocketBridge(socket, session, terminal).run();
        } catch (IOException | InterruptedException | RuntimeException e) {
            socket.fail("cannot run the command: " + e.getMessage());
        } finally {
            sessions.release();
        }
    }

    private static List<String> parse(String command) {
        JsonNode arguments = Json.parse(command.getBytes(StandardCharsets.UTF_8));
        if (!arguments.isArray()
                || arguments.isEmpty()
                || !arguments.valueStream().allMatch(JsonNode::isString)) {
            throw Refusal.invalid("command must be a JSON array of one or more strings, such as [\"/bin/sh\"]");
        }
        return arguments.valueStream().map(JsonNode::stringValue).toList();
    }
}
