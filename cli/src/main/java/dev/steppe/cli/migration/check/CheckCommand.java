package dev.steppe.cli.migration.check;

import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.command.CliCommand;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.command.OutputTemplate;
import dev.steppe.cli.job.JobVariableOptions;
import dev.steppe.cli.migration.source.NomadSourceOptions;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.Terminal;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "check",
        description = {
            "Say which jobs run on Steppe as they are, which once something is set up, and which need a change.",
            "It needs no Steppe cluster and changes nothing. Exits with 1 if a job needs a change."
        })
public final class CheckCommand implements CliCommand {
    @Parameters(paramLabel = "PATH", description = "Job files, or directories to search for them.")
    private List<Path> paths = new ArrayList<>();

    @Mixin
    private NomadSourceOptions source = new NomadSourceOptions();

    @Mixin
    private JobVariableOptions variables = new JobVariableOptions();

    @Option(names = "-json", description = "Print the result as JSON.")
    private boolean json;

    @Option(names = "-t", paramLabel = "<template>", description = "Print the JSON through a Go template.")
    private @Nullable String template;

    @Option(names = "-no-color", description = "Use no colour, even on a terminal.")
    private boolean noColour;

    @Override
    public int execute(Terminal terminal) throws IOException {
        OutputTemplate format = template == null ? null : new OutputTemplate(template);
        if (paths.isEmpty() != source.isGiven()) {
            throw new CommandFailedException("either name job files or directories, or a Nomad with -from");
        }
        CheckReport report = source.isGiven() ? checkNomad(terminal) : checkFiles(terminal);
        TerminalPrinter printer = new TerminalPrinter(terminal.out(), !noColour && terminal.wantsColour(), false);
        if (format != null) {
            terminal.out().println(format.render(Json.MAPPER.valueToTree(report)));
        } else if (json) {
            printer.json(Json.MAPPER.valueToTree(report));
        } else {
            report.print(printer);
        }
        return report.summary().change() == 0 ? ExitCode.OK : ExitCode.FAILED;
    }

    private CheckReport checkNomad(Terminal terminal) throws IOException {
        if (variables.isUsed()) {
            throw new CommandFailedException("-var, -var-file and -hcl1 are for files; Nomad's jobs have their values");
        }
        NomadJobChecker checker = new NomadJobChecker(source.open(terminal));
        List<CheckedJob> jobs;
        try {
            jobs = checker.checkAll();
        } catch (ApiRequestException e) {
            throw !e.isForbidden()
                    ? e
                    : new CommandFailedException("Nomad says: %s; put a token with list-jobs and read-job in %s"
                            .formatted(e.getMessage(), NomadSourceOptions.TOKEN_VARIABLE));
        }
        if (jobs.isEmpty()) {
            throw new CommandFailedException(
                    "Nomad has no job that the token in " + NomadSourceOptions.TOKEN_VARIABLE + " may list");
        }
        if (checker.mayMissJobs()) {
            terminal.err()
                    .println(
                            "Warning: Nomad hides the namespaces that the token may not list, and their jobs are not counted");
        }
        return CheckReport.of(jobs, List.of());
    }

    private CheckReport checkFiles(Terminal terminal) throws IOException {
        JobFileChecker checker = new JobFileChecker(variables.parseOptions(terminal, false));
        JobFileFinder finder = new JobFileFinder(paths);
        TerminalPrinter errors = new TerminalPrinter(terminal.err(), false, false);
        if (finder.found().isEmpty()) {
            finder.skipped().forEach(it -> errors.line("Not checked: " + it.file() + ": " + it.reason()));
            throw new CommandFailedException("found no job in a file whose name ends in " + JobFileFinder.ENDINGS);
        }
        List<CheckedJob> jobs = finder.found().stream().map(checker::check).toList();
        variables.flags().keySet().stream()
                .filter(name -> !checker.declaredVariables().contains(name))
                .forEach(name -> errors.line("Warning: no job declares the variable " + Problems.quote(name)
                        + Spelling.didYouMean(name, checker.declaredVariables())));
        return CheckReport.of(jobs, finder.skipped());
    }
}
