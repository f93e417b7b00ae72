package dev.steppe.cli.variable;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.jobspec.VariableFile;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "put",
        description = "Create a variable, or replace all its items.",
        customSynopsis = {
            "steppe var put [OPTIONS] PATH KEY=VALUE...",
            "       steppe var put [OPTIONS] [PATH] @FILE [KEY=VALUE...]"
        })
final class VariablePutCommand extends ApiCommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "ARGUMENT",
            description =
                    "A value of @FILE or - is read from that file or from standard input. On their own, these give a whole variable in HCL or JSON.")
    private List<String> arguments = new ArrayList<>();

    @Option(
            names = "-check-index",
            paramLabel = "<index>",
            description = "Replace the variable only if it is at this index.")
    private @Nullable Long checkIndex;

    @Option(names = "-force", description = "Replace the variable whatever its index.")
    private boolean force;

    @Option(
            names = "-out",
            paramLabel = "<layout>",
            description = "json, table or none. Default: none on a terminal, else json.")
    private VariableCommandSupport.@Nullable OutputFormat layout;

    @Option(names = "-in", hidden = true)
    @Nullable
    String format; // the format is detected from the text, but scripts pass this flag

    @Override
    protected int run(CommandContext context) throws IOException {
        if (force && checkIndex != null) {
            throw new CommandFailedException("give -force or -check-index, not both");
        }
        ObjectNode variable = assemble(context.terminal());
        if (JsonTableRows.text(variable, "Path").isEmpty()
                || variable.path("Items").isEmpty()) {
            throw new CommandFailedException("a variable needs a path and at least one KEY=VALUE");
        }
        Long expected = force
                ? null
                : requireNonNullElse(checkIndex, variable.path("ModifyIndex").asLong(0));
        ApiPath route = VariableCommandSupport.route(JsonTableRows.text(variable, "Path"))
                .with("namespace", JsonTableRows.text(variable, "Namespace"))
                .with("cas", expected);
        JsonNode stored = VariableCommandSupport.checked(() -> context.client().put(route, variable));
        if (context.terminal().showsOutput()) {
            context.printer()
                    .line("Stored %s at index %s"
                            .formatted(JsonTableRows.text(stored, "Path"), JsonTableRows.text(stored, "ModifyIndex")));
        }
        return VariableCommandSupport.show(
                context,
                stored,
                VariableCommandSupport.layout(context, layout, VariableCommandSupport.OutputFormat.NONE));
    }

    private ObjectNode assemble(Terminal terminal) throws IOException {
        Deque<String> rest = new ArrayDeque<>(arguments);
        String path = isReference(rest.getFirst()) ? "" : rest.removeFirst();
        ObjectNode variable = Json.object();
        if (!rest.isEmpty() && isReference(rest.getFirst())) {
            String reference = rest.removeFirst();
            variable = VariableFile.parse(reference, read(terminal, reference));
        }
        if (!path.isEmpty() && !path.equals(JsonTableRows.text(variable, "Path"))) {
            variable.put("Path", path).remove("ModifyIndex"); // that index was another variable's
        }
        for (String assignment : rest) {
            String[] parts = assignment.split("=", 2);
            if (parts.length < 2 || parts[0].isEmpty()) {
                throw new CommandFailedException(
                        "every argument after the path is KEY=VALUE"); // not quoted: it may be a secret
            }
            String value = parts[1].startsWith("\\@") ? parts[1].substring(1) : parts[1];
            variable.withObjectProperty("Items")
                    .put(parts[0], isReference(parts[1]) ? read(terminal, parts[1]) : value);
        }
        return variable;
    }

    private static boolean isReference(String argument) {
        return argument.equals("-") || argument.startsWith("@");
    }

    private static String read(Terminal terminal, String reference) throws IOException {
        return terminal.readText(reference.equals("-") ? reference : reference.substring(1));
    }
}
