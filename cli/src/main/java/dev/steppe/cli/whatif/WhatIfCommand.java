package dev.steppe.cli.whatif;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.scaling.JobSizing;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "what-if",
        description = "Show what a drain, a loss, more nodes or another count would do. Changes nothing.")
public final class WhatIfCommand extends ApiCommand {
    private static final Pattern COUNTED = Pattern.compile("(.+)=(\\d{1,9})");
    private static final Pattern CONSTRAINT = Pattern.compile("(\\$\\{[^}]+})\\s*([=!<>]+|[a-z_]+)\\s*(.*)");

    @Option(names = "-drain", paramLabel = "<node>", description = "Drain this node. Repeatable, as all of these are.")
    private List<String> drain = new ArrayList<>();

    @Option(
            names = "-drain-where",
            paramLabel = "<constraint>",
            description = "Drain the nodes that meet all of these.")
    private List<String> drainWhere = new ArrayList<>();

    @Option(names = "-lose", paramLabel = "<node>", description = "Lose this node.")
    private List<String> lose = new ArrayList<>();

    @Option(
            names = "-lose-where",
            paramLabel = "<constraint>",
            description = "Lose the nodes that meet all of these, such as '$${meta.rack} = r2'.")
    private List<String> loseWhere = new ArrayList<>();

    @Option(names = "-add", paramLabel = "<node=count>", description = "Add so many nodes like this one.")
    private List<String> add = new ArrayList<>();

    @Option(names = "-scale", paramLabel = "<job[.group]=count>", description = "Scale this group.")
    private List<String> scale = new ArrayList<>();

    @Option(
            names = "-resize",
            paramLabel = "<job>",
            description = "Give this job the sizes that `job recommend` proposes.")
    private List<String> resize = new ArrayList<>();

    @Option(names = "-surge", description = "Drain as `node drain -surge` does.")
    private boolean surge;

    @Option(names = "-rebalance", description = "Rebalance once the other changes have settled.")
    private boolean rebalance;

    @Option(names = "-pack", description = "The same, but as `rebalance -pack` does.")
    private boolean pack;

    @Override
    protected int run(CommandContext context) {
        if (!rebalance
                && !pack
                && Stream.of(drain, drainWhere, lose, loseWhere, add, scale, resize)
                        .allMatch(List::isEmpty)) {
            throw new CommandFailedException(
                    "give at least one of -drain, -drain-where, -lose, -lose-where, -add, -scale, -resize and -rebalance");
        }
        ObjectNode request = Json.object();
        select(context, request, "Drain", drain, drainWhere);
        select(context, request, "Lose", lose, loseWhere);
        if (surge && !request.has("Drain")) {
            throw new CommandFailedException("-surge goes with -drain or -drain-where");
        }
        if (surge) {
            request.withObjectProperty("Drain").put("Surge", true);
        }
        if (rebalance || pack) {
            request.putObject("Rebalance").put("Pack", pack);
        }
        for (String given : add) {
            Matcher parts = parse(COUNTED, given, "-add takes a node and a count, such as node-1=3");
            request.withArrayProperty("Add")
                    .addObject()
                    .put("LikeNodeID", nodeId(context, parts.group(1)))
                    .put("Count", Integer.parseInt(parts.group(2)));
        }
        for (String given : scale) {
            Matcher parts = parse(COUNTED, given, "-scale takes a job and a count, such as web=5 or web.frontend=5");
            request.withArrayProperty("Scale")
                    .add(target(context, parts.group(1)).put("Count", Integer.parseInt(parts.group(2))));
        }
        for (String given : resize) {
            JobSizing sizing = JobSizing.read(context, context.resolver().job(given), "");
            if (sizing.changes().isEmpty()) {
                throw new CommandFailedException(
                        "nothing is proposed for " + Problems.quote(given) + "; `steppe job recommend` says why");
            }
            request.withArrayProperty("Resize")
                    .addObject()
                    .put("Namespace", JsonTableRows.text(sizing.report(), "Namespace"))
                    .put("JobID", JsonTableRows.text(sizing.report(), "JobID"))
                    .set("Sizes", sizing.changes());
        }
        return WhatIfForecastPrinter.ask(context, request);
    }

    private static void select(
            CommandContext context, ObjectNode request, String part, List<String> nodes, List<String> constraints) {
        for (String given : constraints) {
            Matcher parts = parse(CONSTRAINT, given, "a constraint is written as in '${meta.rack} = r2'");
            request.withObjectProperty(part)
                    .withArrayProperty("Constraints")
                    .addObject()
                    .put("LTarget", parts.group(1))
                    .put("Operand", parts.group(2))
                    .put("RTarget", parts.group(3));
        }
        nodes.forEach(node ->
                request.withObjectProperty(part).withArrayProperty("NodeIDs").add(nodeId(context, node)));
    }

    /** A job's ID may hold a dot, so the whole is tried as one before its end is taken for a group. */
    private static ObjectNode target(CommandContext context, String given) {
        int dot = given.lastIndexOf('.');
        boolean hasGroup =
                dot > 0 && context.client().find(ApiPath.of("job/{}", given)).isEmpty();
        JsonNode job = context.resolver().job(hasGroup ? given.substring(0, dot) : given);
        return Json.object()
                .put("Namespace", JsonTableRows.text(job, "Namespace"))
                .put("JobID", JsonTableRows.text(job, "ID"))
                .put("Group", hasGroup ? given.substring(dot + 1) : "");
    }

    private static String nodeId(CommandContext context, String given) {
        return JsonTableRows.text(context.resolver().node(given), "ID");
    }

    private static Matcher parse(Pattern form, String given, String usage) {
        Matcher parts = form.matcher(given.strip());
        if (!parts.matches()) {
            throw new CommandFailedException(usage + ", but got " + Problems.quote(given));
        }
        return parts;
    }
}
