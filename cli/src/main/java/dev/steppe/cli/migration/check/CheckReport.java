package dev.steppe.cli.migration.check;

import dev.steppe.cli.migration.check.CheckedJob.Verdict;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** All that {@code check} found, as {@code -json} prints it. */
record CheckReport(
        List<CheckedJob> jobs,
        List<JobFileFinder.Skipped> skipped,
        Summary summary,
        List<Setting> agentSettings,
        List<Setting> serverSettings) {

    /** @param readyShare from 0 to 1: the jobs that need no change */
    record Summary(int total, int ready, int setup, int change, double readyShare) {}

    /** @param jobs how many need it */
    record Setting(String flag, String value, int jobs) {}

    static CheckReport of(List<CheckedJob> jobs, List<JobFileFinder.Skipped> skipped) {
        int change = count(jobs, Verdict.CHANGE);
        Summary summary = new Summary(
                jobs.size(),
                count(jobs, Verdict.READY),
                count(jobs, Verdict.SETUP),
                change,
                1 - (double) change / jobs.size());
        return new CheckReport(
                jobs,
                skipped,
                summary,
                settings(jobs, Finding.Kind.AGENT_SETTING),
                settings(jobs, Finding.Kind.SERVER_SETTING));
    }

    private static int count(List<CheckedJob> jobs, Verdict verdict) {
        return (int) jobs.stream().filter(job -> job.verdict() == verdict).count();
    }

    /** The values of a list of capabilities or runtimes are joined. Any other value may be for other nodes, and stands alone. */
    private static List<Setting> settings(List<CheckedJob> jobs, Finding.Kind kind) {
        record Use(String flag, Set<String> values, Set<Integer> jobs) {}
        Map<String, Use> uses = new TreeMap<>();
        for (int at = 0; at < jobs.size(); at++) {
            for (Finding it : jobs.get(at).findings()) {
                if (it.kind() == kind) {
                    boolean list =
                            it.name().endsWith("-capabilities") || it.name().endsWith("-runtimes");
                    Use use = uses.computeIfAbsent(
                            list ? it.name() : it.name() + " " + it.value(),
                            _ -> new Use(it.name(), new TreeSet<>(), new TreeSet<>()));
                    use.values().addAll(list ? List.of(it.value().split(",", -1)) : List.of(it.value()));
                    use.jobs().add(at);
                }
            }
        }
        return uses.values().stream()
                .map(use -> new Setting(
                        use.flag(), String.join(",", use.values()), use.jobs().size()))
                .toList();
    }

    /** The jobs that need most come last, nearest to the summary. */
    void print(TerminalPrinter printer) {
        jobs.stream().sorted(Comparator.comparing(CheckedJob::verdict)).forEach(job -> print(job, printer));
        if (!skipped.isEmpty()) {
            printer.heading("Not checked");
            skipped.forEach(it -> printer.line("  " + it.file() + ": " + it.reason()));
        }
        int ready = summary.total() - summary.change();
        printer.heading("%d of %s ready (%d%%)"
                .formatted(
                        ready,
                        counted(summary.total()) + (summary.total() == 1 ? " is" : " are"),
                        100L * ready / summary.total()));
        printer.line("  As they are: %d. Once set up: %d. In need of a change: %d."
                .formatted(summary.ready(), summary.setup(), summary.change()));
        print("Settings for agents", agentSettings, printer);
        print("Settings for servers", serverSettings, printer);
    }

    private static void print(CheckedJob job, TerminalPrinter printer) {
        String id = job.namespace().matches("|default") ? job.id() : job.namespace() + "/" + job.id();
        String title = job.file().isEmpty() ? id : job.file() + (id.isEmpty() ? "" : " (" + id + ")");
        switch (job.verdict()) {
            case READY -> printer.line(TextColour.GREEN, title + ": runs as it is");
            case SETUP -> printer.line(TextColour.YELLOW, title + ": runs once this is set up");
            case CHANGE -> printer.line(TextColour.RED, title + ": needs a change");
        }
        for (Finding it : job.findings()) {
            String label = switch (it.kind().verdict()) {
                case READY -> "note  ";
                case SETUP -> "set up";
                case CHANGE -> "change";
            };
            List<String> parts = new ArrayList<>();
            if (it.line() > 0) {
                parts.add((job.file().isEmpty() ? "line " : job.file() + ":") + it.line());
            }
            // A validator's message continues the name of its field.
            if (it.line() == 0 || it.kind() == Finding.Kind.REFUSED || it.kind() == Finding.Kind.WARNING) {
                parts.add(
                        it.line() == 0
                                ? it.field()
                                : it.field().substring(it.field().lastIndexOf('.') + 1));
            }
            parts.add(it.message().replace("\n", "\n          "));
            parts.removeIf(String::isEmpty);
            printer.line("  " + label + "  " + String.join(": ", parts));
        }
    }

    private static void print(String heading, List<Setting> settings, TerminalPrinter printer) {
        if (!settings.isEmpty()) {
            printer.heading(heading);
            settings.forEach(
                    it -> printer.line("  %-43s  %s".formatted(it.flag() + " " + it.value(), counted(it.jobs()))));
        }
    }

    private static String counted(int jobs) {
        return jobs + (jobs == 1 ? " job" : " jobs");
    }
}
