package dev.steppe.cli.allocation;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "exec",
        description = "Run a command inside a task, and exit as it does. Options go before the allocation.")
final class AllocationExecCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "ALLOCATION", description = "An allocation's ID, or the start of it.")
    private String id = "";

    @Parameters(index = "1..*", arity = "1..*", paramLabel = "COMMAND", description = "The command and its arguments.")
    private List<String> command = new ArrayList<>();

    @Mixin
    private TaskSelectionOptions taskSelection = new TaskSelectionOptions();

    @Mixin
    private ExecOptions exec = new ExecOptions();

    @Override
    public boolean takesRemoteCommand() {
        return true;
    }

    @Override
    protected int run(CommandContext context) throws IOException {
        JsonNode allocation = taskSelection.allocation(context, id);
        List<String> words = command.getFirst().equals("--") ? command.subList(1, command.size()) : command;
        return exec.run(context, allocation, taskSelection.task(allocation, null), words);
    }
}
