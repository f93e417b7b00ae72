package dev.steppe.cli.node;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.whatif.WhatIfForecastPrinter;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(name = "drain", description = "Move a node's allocations elsewhere, and keep new ones off it.")
final class NodeDrainCommand extends ApiCommand {
    private static final Duration DEFAULT_DEADLINE = Duration.ofHours(1);
    /** On the wire, a negative deadline means now and 0 means never. */
    private static final long IMMEDIATE_DEADLINE = -1;

    @Parameters(paramLabel = "NODE", description = "A node's name, its ID, or the start of its ID.")
    private String id = "";

    @Option(names = "-enable", description = "Start draining.")
    private boolean enable;

    @Option(names = "-disable", description = "Stop draining.")
    private boolean disable;

    @Option(names = "-monitor", description = "Only follow a drain that is under way.")
    private boolean monitor;

    @Option(names = "-deadline", paramLabel = "<duration>", description = "When to stop whatever is left. Default: 1h.")
    private @Nullable String deadline;

    @Option(names = "-force", description = "Stop everything now.")
    private boolean force;

    @Option(names = "-no-deadline", description = "Wait for as long as it takes.")
    private boolean noDeadline;

    @Option(names = "-ignore-system", description = "Leave system jobs running.")
    private boolean ignoreSystem;

    @Option(
            names = "-surge",
            description =
                    "Start each replacement first, and stop the original once it is healthy. Not for groups with a writable volume.")
    private boolean surge;

    @Option(names = "-keep-ineligible", description = "With -disable, keep new allocations off the node.")
    private boolean keepIneligible;

    @Option(names = "-dry-run", description = "Only show what the drain would do.")
    private boolean dryRun;

    @Option(names = "-detach", description = "Exit at once, rather than follow the drain.")
    private boolean detach;

    @Option(names = "-m", paramLabel = "<message>", description = "Why, for the record.")
    private @Nullable String message;

    @Option(names = "-meta", paramLabel = "<key=value>", description = "More for the record. Repeatable.")
    private Map<String, String> meta = new LinkedHashMap<>();

    @Option(names = "-yes", description = "Ask no questions.")
    private boolean yes;

    @Override
    protected int run(CommandContext context) throws IOException {
        if (dryRun && (disable || monitor || noDeadline)) {
            throw new CommandFailedException(
                    "-dry-run shows how a drain would end, so it does not go with -disable, -monitor or -no-deadline");
        }
        if (count(enable || dryRun, disable, monitor) != 1) {
            throw new CommandFailedException("give one of -enable, -disable and -monitor");
        }
        if (count(deadline != null, force, noDeadline) > (enable || dryRun ? 1 : 0)) {
            throw new CommandFailedException(
                    "give at most one of -deadline, -force and -no-deadline, and only with -enable");
        }
        if (surge && (force || disable || monitor)) {
            throw new CommandFailedException(
                    "-surge goes with -enable or -dry-run, and not with -force, which stops everything at once");
        }
        JsonNode node = context.resolver().node(id);
        if (dryRun) {
            ObjectNode whatIf = Json.object();
            whatIf.putObject("Drain")
                    .put("Deadline", deadlineNanos())
                    .put("IgnoreSystemJobs", ignoreSystem)
                    .put("Surge", surge)
                    .putArray("NodeIDs")
                    .add(JsonTableRows.text(node, "ID"));
            return WhatIfForecastPrinter.ask(context, whatIf);
        }
        String name = Problems.quote(JsonTableRows.text(node, "Name"));
        if (monitor) {
            context.show(node, () -> {});
            return new DrainMonitor(context, node).follow();
        }
        if (force && !yes && context.terminal().interactive()) {
            context.confirm("Stop everything on " + name + " now?");
        }
        JsonNode reply = context.client().put(ApiPath.to("node/{}/drain", node), request());
        context.show(reply, () -> {});
        context.printer().step(TextColour.PLAIN, "Node " + name + (enable ? " is draining" : " is no longer draining"));
        return enable && !detach ? new DrainMonitor(context, node).follow() : ExitCode.OK;
    }

    private ObjectNode request() {
        ObjectNode request = Json.object().put("MarkEligible", !keepIneligible);
        if (enable) {
            request.putObject("DrainSpec")
                    .put("Deadline", deadlineNanos())
                    .put("IgnoreSystemJobs", ignoreSystem)
                    .put("Surge", surge);
        }
        ObjectNode record = request.putObject("Meta");
        meta.forEach(record::put);
        if (message != null) {
            record.put(enable ? "message" : "cancel_message", message);
        }
        return request;
    }

    private long deadlineNanos() {
        if (deadline == null) {
            return force ? IMMEDIATE_DEADLINE : noDeadline ? 0 : DEFAULT_DEADLINE.toNanos();
        }
        return Durations.parse(deadline)
                .filter(Duration::isPositive)
                .orElseThrow(() -> new CommandFailedException("-deadline takes a duration above zero, such as 30m"))
                .toNanos();
    }

    private static long count(Boolean... flags) {
        return Stream.of(flags).filter(Boolean::booleanValue).count();
    }
}
