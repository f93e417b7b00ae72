package dev.steppe.cli.command;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.TextTable;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The options of a list that can be filtered and read in pages. */
public final class PaginationOptions {
    @Option(names = "-filter", paramLabel = "<expression>", description = "List only what matches.")
    private @Nullable String filter;

    @Option(names = "-per-page", paramLabel = "<count>", description = "List at most this many.")
    private @Nullable Integer perPage;

    @Option(names = "-page-token", paramLabel = "<token>", description = "Go on from an earlier page.")
    private @Nullable String pageToken;

    public int list(CommandContext context, ApiPath route, Consumer<List<JsonNode>> printText) {
        ApiClient.JsonReply page = context.client()
                .call(
                        "GET",
                        route.with("filter", filter).with("per_page", perPage).with("next_token", pageToken),
                        null);
        context.show(page.json(), () -> printText.accept(JsonTableRows.of(page.json())));
        if (!page.nextToken().isEmpty()) {
            context.warn("There are more; add -page-token " + page.nextToken());
        }
        return ExitCode.OK;
    }

    public int list(CommandContext context, ApiPath route, TextTable table) {
        return list(context, route, rows -> context.printer().table(table, rows));
    }
}
