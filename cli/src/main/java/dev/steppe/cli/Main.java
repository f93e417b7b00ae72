package dev.steppe.cli;

import dev.steppe.cli.command.CliCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.jobspec.JobFileException;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The entry point of the {@code steppe} command. It finds the command in {@link CommandTree}, lets picocli parse the
 * arguments, and runs the command on the calling thread.
 *
 * <p>Every error that a user can cause ends in a plain message and an exit code, never in a stack trace. Commands reach
 * their streams and environment only through a {@link Terminal}, so tests run them inside one JVM.
 */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        // Features of picocli that no command uses, and that it would load by reflection.
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        System.setProperty("picocli.disable.closures", "true");
        // The cron library asks for a logger, and there is none to be had.
        System.setProperty("slf4j.internal.verbosity", "ERROR");
        Thread.ofPlatform().daemon().start(Main::prepareFirstCall);
        System.exit(run(Terminal.ofProcess(), args));
    }

    /** Does on another core, while the arguments are parsed, the set-up that nearly every command would wait for. */
    private static void prepareFirstCall() {
        System.getLogger("http").isLoggable(System.Logger.Level.DEBUG);
        Json.MAPPER.readTree("[{}]");
    }

    /** Returns the exit code. */
    public static int run(Terminal terminal, String... args) {
        List<String> words = CommandTree.canonical(List.of(args));
        if (!words.isEmpty() && words.getFirst().equals(NameCompletion.COMMAND)) {
            return NameCompletion.print(terminal, words.subList(1, words.size()));
        }
        CommandTree.Leaf leaf =
                CommandTree.leaf(words).orElseGet(() -> new CommandTree.Leaf(CommandTree.whole(), words));
        CommandLine command = leaf.command();
        int failed = command.getCommandSpec().exitCodeOnExecutionException();
        TerminalPrinter errors = new TerminalPrinter(terminal.err(), terminal.wantsColour(), false);
        try {
            if (words.stream().anyMatch(word -> word.indexOf('\uFFFD') >= 0)) {
                // The JVM has already replaced the bytes, so going on would store other text than was typed.
                throw new CommandFailedException("an argument is not valid " + System.getProperty("sun.jnu.encoding")
                        + " text; pass UTF-8, with LC_ALL=C.UTF-8");
            }
            ParseResult parsed = command.parseArgs(CommandTree.arguments(command, leaf.arguments()));
            return execute(parsed.asCommandLineList().getLast(), terminal);
        } catch (ParameterException e) {
            errors.line(TextColour.RED, "Error: " + describe(e));
            errors.line("See `" + e.getCommandLine().getCommandSpec().qualifiedName() + " -help`.");
        } catch (CommandFailedException | JobFileException e) {
            errors.line(TextColour.RED, "Error: " + e.getMessage());
        } catch (IOException e) {
            errors.line(TextColour.RED, "Error: " + describe(e));
        }
        return failed;
    }

    private static int execute(CommandLine command, Terminal terminal) throws IOException {
        if (!command.isUsageHelpRequested()) {
            if (command.getCommand() instanceof CliCommand runnable) {
                return runnable.execute(terminal);
            }
            if (command.getCommandName().equals(CommandTree.COMPLETION)) {
                terminal.out().print(AutoComplete.bash("steppe", CommandTree.whole()) + NameCompletion.SCRIPT);
                return ExitCode.OK;
            }
        }
        boolean asked = command.isUsageHelpRequested() || command.getParent() == null;
        CommandLine.Help.Ansi ansi = terminal.wantsColour() ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF;
        (asked ? terminal.out() : terminal.err()).print(command.getUsageMessage(ansi));
        return asked ? ExitCode.OK : ExitCode.FAILED;
    }

    private static String describe(ParameterException mistake) {
        if (mistake.getCause() instanceof CommandFailedException failure) {
            return failure.getMessage();
        }
        if (!(mistake instanceof UnmatchedArgumentException unmatched)
                || unmatched.getUnmatched().isEmpty()) {
            return String.valueOf(mistake.getMessage());
        }
        CommandSpec spec = mistake.getCommandLine().getCommandSpec();
        String word = unmatched.getUnmatched().getFirst();
        if (word.startsWith("-")) {
            String name = word.split("=", 2)[0];
            return "unknown option " + Problems.quote(name)
                    + Spelling.didYouMean(name, spec.optionsMap().keySet());
        }
        String kind = spec.subcommands().isEmpty() ? "unexpected argument " : "unknown command ";
        return kind
                + Problems.quote(word)
                + Spelling.didYouMean(word, spec.subcommands().keySet());
    }

    private static String describe(IOException e) {
        return switch (e) {
            case NoSuchFileException _ -> "there is no file " + e.getMessage();
            case AccessDeniedException _ -> "permission denied: " + e.getMessage();
            default -> String.valueOf(e.getMessage());
        };
    }
}
