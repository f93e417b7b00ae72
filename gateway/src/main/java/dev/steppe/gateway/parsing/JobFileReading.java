package dev.steppe.gateway.parsing;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.JobFileException;
import dev.steppe.jobspec.JobFileOutline;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.cron.PeriodicRules;
import dev.steppe.model.job.JobReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A job file's job, or else its mistakes. What depends on the cluster, such as a namespace, is left to the plan.
 *
 * @param format as a job's submission names it
 */
record JobFileReading(@Nullable JsonNode job, String format, List<JobFileMistake> mistakes) {
    static final String NAME = "input.hcl";

    private static final int MAX_LOCATED = 100;
    private static final Pattern PATH = Pattern.compile("[^\\s:]{1,500}(?=: )");
    private static final Pattern STEP = Pattern.compile("\\[(\\d{1,9})]|[^.\\[\\]]+");

    /** {@code line} is 0 for a mistake that has none. */
    record JobFileMistake(boolean inVariables, int line, String text) {}

    static JobFileReading of(String text, ParseOptions options) {
        JsonNode job;
        try {
            job = JobFile.parse(NAME, text, options);
        } catch (JobFileException e) {
            return withMistakes(unreadable(JobFileOutline.read(NAME, text, options, "1"), e));
        }
        Problems problems = new Problems();
        PeriodicRules.check(JobReader.readForAnyDriver(job, problems), Instant.now(), problems);
        if (problems.errors().isEmpty()) {
            return new JobFileReading(job, text.stripLeading().startsWith("{") ? "json" : "hcl2", List.of());
        }
        JobFileOutline outline = JobFileOutline.read(NAME, text, options, "1");
        return withMistakes(problems.errorsWithPaths().stream()
                .map(it -> new JobFileMistake(false, outline.lineOf(it.steps()), it.toString()))
                .toList());
    }

    /** Finds the lines of problems that only a cluster can see. Each starts with its path, as {@link Problems} writes it. */
    static JobFileReading locating(List<String> problems, String text, ParseOptions options) {
        JobFileOutline outline = JobFileOutline.read(NAME, text, options, "1");
        return withMistakes(problems.stream()
                .limit(MAX_LOCATED)
                .map(it -> {
                    Matcher path = PATH.matcher(it);
                    return new JobFileMistake(false, path.lookingAt() ? outline.lineOf(stepsOf(path.group())) : 0, it);
                })
                .toList());
    }

    private static List<Object> stepsOf(String path) {
        return STEP.matcher(path)
                .results()
                .<Object>map(step -> step.group(1) == null ? step.group() : Integer.valueOf(step.group(1)))
                .toList();
    }

    /** An outline makes up a value for a variable that has none, so what it finds beside that may not be true. */
    private static List<JobFileMistake> unreadable(JobFileOutline outline, JobFileException cause) {
        List<JobFileMistake> found = new ArrayList<>();
        outline.unsetVariables()
                .forEach((name, line) -> found.add(new JobFileMistake(
                        false,
                        line,
                        "the variable %s has no value; give it one, or a default".formatted(Problems.quote(name)))));
        if (found.isEmpty()) {
            outline.mistakes()
                    .forEach(it -> found.add(
                            it.elsewhere() == null
                                    ? new JobFileMistake(false, it.line(), it.message())
                                    : new JobFileMistake(
                                            true,
                                            it.elsewhere().line(),
                                            it.elsewhere().message())));
        }
        return found.isEmpty() ? List.of(new JobFileMistake(false, 0, cause.getMessage())) : found;
    }

    private static JobFileReading withMistakes(List<JobFileMistake> mistakes) {
        return new JobFileReading(null, "", mistakes);
    }
}
