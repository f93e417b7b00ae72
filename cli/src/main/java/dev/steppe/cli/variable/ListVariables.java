package dev.steppe.cli.variable;

import dev.steppe.cli.client.Route;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.Paging;
import dev.steppe.cli.command.Session;
import dev.steppe.cli.terminal.Rows;
import dev.steppe.model.json.Json;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "list", description = "List variables, without their items.")
final class ListVariables extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "List only the paths that start with this.")
    private @Nullable String prefix;

    @Option(
            names = "-out",
            paramLabel = "<layout>",
            description = "json, table or terse. Default: table on a terminal, else json.")
    private VariableApi.@Nullable Layout layout;

    @Mixin
    private Paging paging = new Paging();

    @Override
    protected int run(Session session) {
        return paging.list(session, Route.of("vars").with("prefix", prefix), all -> {
            switch (VariableApi.layout(session, layout, VariableApi.Layout.TABLE)) {
                case JSON -> session.printJson(Json.MAPPER.createArrayNode().addAll(all));
                case TABLE -> session.say().table(VariableApi.fields(), all);
                case TERSE -> all.forEach(variable -> session.say().line(Rows.text(variable, "Path")));
                case NONE -> {}
            }
        });
    }
}
