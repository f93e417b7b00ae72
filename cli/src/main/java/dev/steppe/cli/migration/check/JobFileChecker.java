package dev.steppe.cli.migration.check;

import dev.steppe.cli.migration.check.Finding.Kind;
import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.JobFileException;
import dev.steppe.jobspec.JobFileOutline;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Problems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Checks job files as their owners would submit them, without knowing from which directory or with which variables. */
final class JobFileChecker {
    /** The value of a variable that has none. It will do for a name, a number and a port. */
    static final String STAND_IN = "4861";

    private final ParseOptions options;
    private final Set<String> declaredVariables = new HashSet<>();

    JobFileChecker(ParseOptions options) {
        this.options = options;
    }

    /** Those of all files so far. */
    Set<String> declaredVariables() {
        return declaredVariables;
    }

    CheckedJob check(JobFileFinder.Found found) {
        String name = found.file().toString();
        String text;
        try {
            text = JobFile.text(found.file());
        } catch (JobFileException e) {
            return CheckedJob.of(name, "", "", List.of(Finding.at(Kind.UNREADABLE, 0, e.getMessage())));
        }
        Set<Finding> findings = new LinkedHashSet<>();
        JobFileOutline outline =
                read(found, text, options.withMisspellingListener(it -> findings.add(Finding.at(Kind.WARNING, 0, it))));
        declaredVariables.addAll(outline.declaredVariables());
        CheckedJob job = outline.job()
                .map(json -> CheckedJob.check(name, json, outline::lineOf))
                .orElseGet(() -> CheckedJob.of(name, "", "", List.of()));
        findings.addAll(job.findings());
        outline.mistakes().forEach(it -> findings.add(Finding.at(Kind.UNREADABLE, it.line(), it.message())));
        return job.withFindings(allowForUnset(outline.unsetVariables(), text, List.copyOf(findings)));
    }

    /** {@code file()} starts where {@code job run} is called: in the file's directory, in one above it, or here. */
    private static JobFileOutline read(JobFileFinder.Found found, String text, ParseOptions options) {
        List<Path> starts = new ArrayList<>();
        Path root = found.root().toAbsolutePath().normalize();
        for (Path it = found.file().toAbsolutePath().normalize().getParent();
                it != null && it.startsWith(root);
                it = it.getParent()) {
            starts.add(it);
        }
        starts.add(Path.of(""));
        List<JobFileOutline> tried = new ArrayList<>();
        for (Path start : starts) {
            tried.add(JobFileOutline.read(found.file().toString(), text, options.withFileAccess(start), STAND_IN));
            if (tried.getLast().mistakes().isEmpty()) {
                break;
            }
        }
        return tried.stream()
                .min(Comparator.comparingInt(it -> it.mistakes().size()))
                .orElseThrow();
    }

    /** What follows from a made-up value says nothing about the job. */
    private static List<Finding> allowForUnset(Map<String, Integer> unset, String text, List<Finding> findings) {
        if (unset.isEmpty()) {
            return findings;
        }
        List<String> lines = text.lines().toList();
        Pattern usesUnset = Pattern.compile(unset.keySet().stream()
                .map(Pattern::quote)
                .collect(Collectors.joining("|", "\\blocal\\.|\\bvar\\.(", ")(?![\\w-])")));
        List<Finding> kept = new ArrayList<>();
        unset.forEach((name, line) -> kept.add(new Finding(
                Kind.INPUT_VARIABLE,
                name,
                "",
                line,
                "",
                "give the variable %s a value with -var or -var-file, and check again"
                        .formatted(Problems.quote(name)))));
        for (Finding it : findings) {
            boolean madeUp = it.line() > 0
                    && it.line() <= lines.size()
                    && usesUnset.matcher(lines.get(it.line() - 1)).find();
            if (madeUp && it.kind().verdict() == CheckedJob.Verdict.CHANGE) {
                String unchecked = it.kind() == Kind.UNREADABLE ? "the job" : "this line";
                kept.add(Finding.at(
                        Kind.WARNING, it.line(), unchecked + " cannot be checked until the variables have values"));
            } else if (!(madeUp && it.kind() == Kind.WARNING) && !(it.name() + it.value()).contains(STAND_IN)) {
                kept.add(it);
            }
        }
        return kept;
    }
}
