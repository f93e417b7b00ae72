package dev.steppe.cli.variable;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.cli.client.Refused;
import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Failure;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.cli.terminal.Table;
import dev.steppe.cli.terminal.Times;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** What the var commands share. */
final class VariableApi {
    /** The values of {@code -out}. */
    enum Layout {
        JSON,
        TABLE,
        TERSE,
        NONE
    }

    private VariableApi() {}

    /** The slashes of a variable's path are part of the route; all else in it is escaped. */
    static Route route(String path) {
        String[] segments = path.replaceAll("^/+|/+$", "").split("/", -1);
        if (Stream.of(segments).anyMatch(Set.of("", ".", "..")::contains)) {
            throw new Failure(Problems.quote(path) + " is not a path such as nomad/jobs/web");
        }
        return Route.of("var" + "/{}".repeat(segments.length), segments);
    }

    /** Without {@code -out}, a pipe gets JSON, as it does from Nomad's command. */
    static Layout layout(Session session, @Nullable Layout asked, Layout atTerminal) {
        if (session.json()) {
            return Layout.JSON;
        }
        return requireNonNullElse(asked, session.terminal().showsOutput() ? atTerminal : Layout.JSON);
    }

    static int show(Session session, JsonNode variable, Layout layout) {
        switch (layout) {
            case JSON -> session.printJson(variable);
            case TERSE -> session.say().line(Rows.text(variable, "Path"));
            case TABLE -> {
                session.say().fields(fields(), variable);
                session.say().heading("Items");
                session.say().entries(variable.path("Items"));
            }
            case NONE -> {}
        }
        return ExitCode.OK;
    }

    static Table fields() {
        return new Table()
                .keys("Namespace", "Path")
                .add("Last Updated", it -> Times.exact(it.path("ModifyTime")))
                .add("Check Index", "ModifyIndex");
    }

    /** The body of a conflict is the current variable, secrets and all, so it is never shown as it stands. */
    static JsonNode checked(Supplier<JsonNode> write) {
        try {
            return write.get();
        } catch (Refused refused) {
            if (!refused.isConflict()) {
                throw refused;
            }
            long index = currentIndex(refused.getMessage());
            throw new Failure(
                    index == 0
                            ? "check-and-set conflict: the variable is not at that index"
                            : "check-and-set conflict: the variable exists at index %1$d; to change it add -check-index %1$d"
                                    .formatted(index));
        }
    }

    private static long currentIndex(String body) {
        try {
            return Json.MAPPER.readTree(body).path("ModifyIndex").asLong(0);
        } catch (JacksonException _) {
            return 0;
        }
    }
}
