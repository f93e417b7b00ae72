package dev.steppe.model.job.internal;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.VariableReferences;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows which {@code ${NAME}}s an agent fills in, as far as the job alone can tell. */
final class RuntimeVariables {
    static final Set<String> OF_GROUP = Set.of(
            "NOMAD_ALLOC_ID",
            "NOMAD_SHORT_ALLOC_ID",
            "NOMAD_ALLOC_NAME",
            "NOMAD_ALLOC_INDEX",
            "NOMAD_GROUP_NAME",
            "NOMAD_JOB_ID",
            "NOMAD_JOB_NAME",
            "NOMAD_JOB_PARENT_ID",
            "NOMAD_NAMESPACE",
            "NOMAD_REGION",
            "NOMAD_DC");
    private static final Pattern OF_TASK =
            Pattern.compile("NOMAD_(TASK_NAME|(ALLOC|TASK|SECRETS)_DIR|(CPU|MEMORY|MEMORY_MAX)_LIMIT|CPU_CORES)");
    private static final Pattern OF_PORT_OR_NODE = Pattern.compile(
            "NOMAD_(HOST_|ALLOC_|UPSTREAM_)?(PORT|IP|ADDR)_.+|(attr|meta)\\..+|node\\.(unique\\.(id|name)|datacenter|class|pool|region)");
    private static final String META = "NOMAD_META_";

    private RuntimeVariables() {}

    /** {@code task} is null for what belongs to the group. */
    static boolean isSet(String reference, Job job, TaskGroup group, @Nullable Task task) {
        String name = reference.replaceFirst("^env\\[\"(.*)\"]$", "$1");
        return OF_GROUP.contains(name)
                || OF_PORT_OR_NODE.matcher(name).matches()
                || (task != null
                        && (OF_TASK.matcher(name).matches() || task.env().containsKey(name)))
                || (name.startsWith(META)
                        && metaKeys(job, group, task).anyMatch(key -> isSpelling(name.substring(META.length()), key)));
    }

    private static Stream<String> metaKeys(Job job, TaskGroup group, @Nullable Task task) {
        return Stream.of(
                        job.meta().keySet().stream(),
                        group.meta().keySet().stream(),
                        Stream.ofNullable(task).flatMap(it -> it.meta().keySet().stream()),
                        Stream.ofNullable(job.parameterizedJob())
                                .flatMap(it -> Stream.concat(it.metaRequired().stream(), it.metaOptional().stream())))
                .flatMap(keys -> keys);
    }

    private static boolean isSpelling(String typed, String key) {
        return typed.length() == key.length()
                && VariableReferences.metaNames(key).contains(META + typed);
    }
}
