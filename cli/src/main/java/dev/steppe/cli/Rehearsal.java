package dev.steppe.cli;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.Terminal;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** Runs the common commands against canned replies, so that the JDK can record what they load in a start-up cache. */
final class Rehearsal {
    private static final String JOB = """
            variable "n" { default = 1 }
            locals { greeting = upper("hello ${var.n + 1}") }
            job "a" {
              group "a" {
                update { min_healthy_time = "1s" }
                task "a" {
                  driver = "raw_exec"
                  config { args = [local.greeting, "${NOMAD_ALLOC_ID}"] }
                }
              }
            }""";

    /** One response that can be read as a job, a node, an allocation, an evaluation and a deployment. */
    private static final String CANNED_RESPONSE = """
            {"ID": "a", "Name": "a", "EvalID": "a", "DeploymentID": "a", "Status": "successful", "Datacenters": ["a"],
             "SubmitTime": 1, "CreateTime": 1, "Summary": {"a": {"Running": 1}},
             "TaskGroups": {"a": {"Name": "a", "Desired": 1, "Count": 2}},
             "TaskStates": {"a": {"StartedAt": "2030-01-31T12:00:00Z", "Events": [{"Time": 1}]}}}""";

    /** Only the common ones: every class in the cache is linked at each start. */
    private static final List<String> COMMANDS = List.of(
            "job status",
            "job status a",
            "job status -json a",
            "job status -t {{.|len}}",
            "job run -",
            "job plan -",
            "job scale a +1",
            "alloc status a",
            "node status",
            "deployment status a",
            "var get a");

    private Rehearsal() {}

    public static void main(String[] args) throws IOException {
        Terminal.ofProcess().out().flush();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", Rehearsal::answer);
        server.start();
        Map<String, String> environment =
                Map.of("STEPPE_ADDR", "localhost:" + server.getAddress().getPort());
        int worst = ExitCode.OK;
        for (String command : COMMANDS) {
            InputStream in = new ByteArrayInputStream(JOB.getBytes(StandardCharsets.UTF_8));
            Terminal terminal = new Terminal(in, System.out, System.err, environment, false, true);
            worst = Math.max(worst, Main.run(terminal, command.split(" ", -1)));
        }
        System.exit(worst);
    }

    private static void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
            boolean list = exchange.getRequestMethod().equals("GET")
                    && exchange.getRequestURI().getPath().matches(".*(s|s/a)");
            byte[] body = (list ? "[" + CANNED_RESPONSE + "]" : CANNED_RESPONSE).getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
