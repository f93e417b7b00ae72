package dev.steppe.cli.access;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.terminal.Table;
import dev.steppe.jobspec.JobFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** What these commands do alike. */
final class Replies {
    private Replies() {}

    static String text(Session session, String file) throws IOException {
        return file.equals("-") ? JobFile.text("<stdin>", session.terminal().in()) : JobFile.text(Path.of(file));
    }

    static int list(Session session, String route, Table table) {
        JsonNode all = session.client().get(Route.of(route));
        return session.show(all, () -> session.say().table(table, Rows.of(all)));
    }

    /** One object's fields, and then the text that it holds under {@code key}. */
    static int withText(Session session, Route route, Table table, String key) {
        JsonNode found = session.client().get(route);
        return session.show(found, () -> {
            session.say().fields(table, found);
            session.say().heading(key);
            session.say().line(Rows.text(found, key).stripTrailing());
        });
    }

    static int done(Session session, JsonNode reply, String what) {
        return session.show(reply, () -> session.say().line(what));
    }

    /** A list of names as the API links to things: {@code [{"Name": ...}]}. */
    static void link(ArrayNode links, String key, List<String> values) {
        values.forEach(value -> links.addObject().put(key, value));
    }

    static String names(JsonNode links) {
        return links.valueStream().map(link -> Rows.text(link, "Name")).collect(Collectors.joining(","));
    }
}
