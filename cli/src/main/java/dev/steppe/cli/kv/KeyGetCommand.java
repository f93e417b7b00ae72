package dev.steppe.cli.kv;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.Problems;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "get", description = "Print a key's value, or list keys.")
final class KeyGetCommand extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "KEY", description = "The key or, with -keys or -recurse, a prefix.")
    private String key = "";

    @Option(names = "-recurse", description = "Print KEY:VALUE for each key with this prefix.")
    private boolean recurse;

    @Option(names = "-keys", description = "List the keys with this prefix, up to the separator.")
    private boolean keys;

    @Option(names = "-separator", paramLabel = "<text>", description = "With -keys; empty lists them all. Default: /")
    private String separator = "/";

    @Option(names = "-detailed", description = "Show the indexes, flags and session too.")
    private boolean detailed;

    @Option(names = "-base64", description = "Print values in base64.")
    private boolean base64;

    @Override
    protected int run(CommandContext context) {
        KeyValueClient store = new KeyValueClient(context.client());
        ApiPath route = KeyValueClient.route(key);
        if (keys) {
            JsonNode names = store.list(route.with("keys", true).with("separator", separator));
            return context.show(
                    names, () -> names.forEach(name -> context.printer().line(name.asString())));
        }
        if (key.isEmpty() && !recurse) {
            throw new CommandFailedException("name a key, or add -keys or -recurse");
        }
        JsonNode pairs = store.list(route.with("recurse", recurse ? true : null));
        if (pairs.isEmpty() && !recurse) {
            throw new CommandFailedException("no key exists at " + Problems.quote(key));
        }
        return context.show(recurse ? pairs : pairs.path(0), () -> pairs.forEach(pair -> print(context, pair)));
    }

    /** A pipe gets the value's very bytes, and then a newline, as from Consul's command. */
    private void print(CommandContext context, JsonNode pair) {
        String encoded = pair.path("Value").asString("");
        byte[] value =
                base64 ? encoded.getBytes(StandardCharsets.US_ASCII) : KeyValueClient.decode(encoded, "the value");
        String text = new String(value, StandardCharsets.UTF_8);
        String label = recurse ? pair.path("Key").asString() + ":" : "";
        if (detailed) {
            TextTable fields = new TextTable();
            Stream.of("Key", "Flags", "Session", "LockIndex", "CreateIndex", "ModifyIndex")
                    .forEach(name -> fields.add(name, name));
            context.printer().fields(fields.add("Value", _ -> text), pair);
            if (recurse) {
                context.printer().line("");
            }
        } else if (context.terminal().showsOutput()) {
            context.printer().line(label + text);
        } else {
            PrintStream out = context.terminal().out();
            out.print(label);
            out.writeBytes(value);
            out.println();
        }
    }
}
