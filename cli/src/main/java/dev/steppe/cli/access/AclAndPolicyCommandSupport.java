package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** Input and output that the ACL and submit policy commands share. */
final class AclAndPolicyCommandSupport {
    private AclAndPolicyCommandSupport() {}

    static int list(CommandContext context, String route, TextTable table) {
        return context.showList(context.client().get(ApiPath.of(route)), table);
    }

    /** One object's fields, and then the text that it holds under {@code key}. */
    static int withText(CommandContext context, ApiPath route, TextTable table, String key) {
        JsonNode found = context.client().get(route);
        return context.show(found, () -> {
            context.printer().fields(table, found);
            context.printer().heading(key);
            context.printer().line(JsonTableRows.text(found, key).stripTrailing());
        });
    }

    /** An option's own text, or with {@code @FILE} a file's, or with {@code -} that of standard input. */
    static String textOrFile(CommandContext context, String given) throws IOException {
        return given.equals("-") || given.startsWith("@")
                ? context.terminal().readText(given.replaceFirst("^@", ""))
                : given;
    }

    /** Adds references in the API's form, such as {@code [{"Name": ...}]}. */
    static void link(ArrayNode links, String key, List<String> values) {
        values.forEach(value -> links.addObject().put(key, value));
    }

    static String names(JsonNode links) {
        return links.valueStream().map(link -> JsonTableRows.text(link, "Name")).collect(Collectors.joining(","));
    }
}
