package dev.steppe.cli.command;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.IdPrefixResolver;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.cli.terminal.TextTable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What one run of a command works with. With {@code -json}, {@code printer} writes to standard error, so that standard
 * output holds only JSON. A {@code template} counts as {@code -json}, and is shown in the place of that JSON.
 */
public record CommandContext(
        ApiClient client,
        Terminal terminal,
        TerminalPrinter printer,
        boolean json,
        @Nullable OutputTemplate template) {
    /** The same context, with its requests going to another region. */
    public CommandContext inRegion(String region) {
        return new CommandContext(
                new ApiClient(client.address(), client.token(), client.namespace(), region),
                terminal,
                printer,
                json,
                template);
    }

    /** The same context, for a step whose own reply is not the command's result. */
    public CommandContext withoutJson() {
        return new CommandContext(client, terminal, printer, false, null);
    }

    public IdPrefixResolver resolver() {
        return new IdPrefixResolver(client);
    }

    /** Prints {@code result} if {@code -json} was given, and otherwise runs {@code printText}. */
    public int show(JsonNode result, Runnable printText) {
        if (json) {
            printJson(result);
        } else {
            printText.run();
        }
        return ExitCode.OK;
    }

    /** Shows a list as a table. */
    public int showList(JsonNode list, TextTable table) {
        return show(list, () -> printer.table(table, JsonTableRows.of(list)));
    }

    /** Shows the reply to a write as one line. */
    public int showDone(JsonNode reply, String line) {
        return show(reply, () -> printer.line(line));
    }

    public void printJson(JsonNode result) {
        if (template == null) {
            new TerminalPrinter(terminal.out(), false, false).json(result);
        } else {
            terminal.out().println(template.render(result));
        }
    }

    public void warn(String warnings) {
        if (!warnings.isBlank()) {
            new TerminalPrinter(terminal.err(), printer.colour(), false).line(TextColour.YELLOW, warnings.strip());
        }
    }

    public void openBrowser(String url) {
        String opener = System.getProperty("os.name").startsWith("Mac") ? "open" : "xdg-open";
        try {
            new ProcessBuilder(opener, url)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException _) {
            warn("There is no " + opener + " here; open this address yourself.");
        }
    }

    /** Asks at a terminal; anywhere else the answer is no. */
    public void confirm(String question) throws IOException {
        if (!terminal.interactive()) {
            throw new CommandFailedException(question + " Add -yes to confirm.");
        }
        terminal.err().print(question + " [y/N] ");
        int answer = terminal.in().read();
        terminal.in().skipNBytes(terminal.in().available());
        if (answer != 'y' && answer != 'Y') {
            throw new CommandFailedException("cancelled");
        }
    }
}
