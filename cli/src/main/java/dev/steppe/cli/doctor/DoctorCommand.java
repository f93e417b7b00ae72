package dev.steppe.cli.doctor;

import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.command.ExitCode;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.doctor.Finding;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = {
            "Check a live cluster, or this machine before it joins, and name the fix for each finding.",
            "Exits with 1 for a problem, with 2 for warnings alone, and otherwise with 0."
        })
public final class DoctorCommand extends ApiCommand {
    private static final int ONLY_WARNINGS = 2;

    @Option(
            names = "-machine",
            arity = "0..1",
            fallbackValue = "",
            paramLabel = "<folder>",
            description =
                    "Check this machine, and the folder from `steppe cluster init` that it is to be installed from.")
    private @Nullable String machine;

    @Override
    protected int run(CommandContext context) throws IOException {
        List<Finding> findings = machine == null
                ? ClusterDoctor.check(context.client())
                : MachineDoctor.check(machine.isEmpty() ? null : Path.of(machine));
        context.show(
                Json.MAPPER.valueToTree(Map.of("Findings", findings)),
                () -> findings.forEach(it -> print(it, context.printer())));
        return switch (findings.stream()
                .map(Finding::severity)
                .max(Comparator.naturalOrder())
                .orElseThrow()) {
            case OK -> ExitCode.OK;
            case WARNING -> ONLY_WARNINGS;
            case PROBLEM -> ExitCode.FAILED;
        };
    }

    private static void print(Finding finding, TerminalPrinter printer) {
        TextColour colour = switch (finding.severity()) {
            case OK -> TextColour.PLAIN;
            case WARNING -> TextColour.YELLOW;
            case PROBLEM -> TextColour.RED;
        };
        printer.line(
                colour, "%-8s %-13s %s".formatted(Json.name(finding.severity()), finding.check(), finding.summary()));
        if (!finding.isOk()) {
            printer.line("%-8s %-13s Fix: %s".formatted("", "", finding.fix()));
        }
    }
}
