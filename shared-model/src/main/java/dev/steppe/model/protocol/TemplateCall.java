package dev.steppe.model.protocol;

import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.Limits;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Template;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A template's call of a function that reads something by its path.
 *
 * @param path null if only rendering can tell it
 */
public record TemplateCall(String function, @Nullable String path, int arguments) {
    /** What is known of a task's variables before it is placed. */
    public static Map<String, String> knownEnv(Job job, TaskGroup group, Task task) {
        Map<String, String> env = new HashMap<>(Map.of(
                "NOMAD_NAMESPACE", job.namespace(),
                "NOMAD_GROUP_NAME", group.name(),
                "NOMAD_TASK_NAME", task.name()));
        if (!job.launchesChildren()) {
            env.putAll(Map.of("NOMAD_JOB_ID", job.id(), "NOMAD_JOB_NAME", job.name()));
        } else {
            env.put("NOMAD_JOB_PARENT_ID", job.id());
        }
        if (job.parameterizedJob() == null) { // a dispatch brings meta of its own
            List.of(job.meta(), group.meta(), task.meta())
                    .forEach(meta -> meta.forEach((key, value) -> env.put("NOMAD_META_" + key, value)));
        }
        env.putAll(task.env());
        env.values().removeIf(value -> value.contains("${"));
        return env;
    }

    /** Follows a path that is put together with {@code printf}, {@code print} and what is known of the {@code env}. */
    public static Set<TemplateCall> in(Template template, Set<String> functions, Map<String, String> env) {
        Set<TemplateCall> calls = new LinkedHashSet<>();
        if (functions.stream().noneMatch(template.embeddedTmpl()::contains)) {
            return calls;
        }
        try {
            GoTemplate.findCalls(
                    template.embeddedTmpl(),
                    template.leftDelim(),
                    template.rightDelim(),
                    TemplateDialect.FUNCTIONS,
                    new TemplateDialect(),
                    (function, arguments) -> {
                        if (functions.contains(function) && !arguments.isEmpty()) {
                            calls.add(new TemplateCall(function, arguments.getFirst(), arguments.size()));
                        }
                        return evaluate(function, arguments, env);
                    });
        } catch (TemplateException _) {
            // The job's validation reports it.
        }
        return calls;
    }

    private static @Nullable String evaluate(
            String function, List<@Nullable String> arguments, Map<String, String> env) {
        List<String> known = arguments.stream()
                .filter(Objects::nonNull)
                .filter(text -> text.length() <= Limits.NAME_LENGTH)
                .toList();
        if (known.isEmpty() || known.size() < arguments.size()) {
            return null;
        }
        return switch (function) {
            case "env", "mustEnv" -> env.get(known.getFirst());
            case "print" -> String.join("", known);
            case "printf" -> {
                String[] pieces = known.getFirst().split("%[sv]", -1);
                if (pieces.length != known.size() || String.join("", pieces).contains("%")) {
                    yield null;
                }
                StringBuilder text = new StringBuilder(pieces[0]);
                for (int i = 1; i < pieces.length; i++) {
                    text.append(known.get(i)).append(pieces[i]);
                }
                yield text.toString();
            }
            default -> null;
        };
    }
}
