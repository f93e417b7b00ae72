package dev.steppe.cli.operator;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.model.json.Json;
import picocli.CommandLine.Command;

/** The {@code steppe system} commands. */
@Command(
        name = "system",
        description = "Tidy the state of the cluster.",
        subcommands = {SystemCommands.CollectGarbage.class, SystemCommands.ReconcileCommands.class})
public final class SystemCommands {

    @Command(name = "gc", description = "Collect dead jobs, ended allocations and down nodes now.")
    static final class CollectGarbage extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().put(ApiPath.of("system/gc"), Json.object()), "Collected the garbage");
        }
    }

    @Command(name = "reconcile", description = "Recompute derived state.", subcommands = ReconcileSummaries.class)
    static final class ReconcileCommands {}

    @Command(name = "summaries", description = "Recompute the jobs' summaries.")
    static final class ReconcileSummaries extends ApiCommand {
        @Override
        protected int run(CommandContext context) {
            return context.showDone(
                    context.client().put(ApiPath.of("system/reconcile/summaries"), Json.object()),
                    "The summaries are up to date");
        }
    }
}
