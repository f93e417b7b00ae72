package dev.steppe.model.job.internal;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobUi;
import dev.steppe.model.job.Multiregion;
import dev.steppe.model.job.ParameterizedJob;
import dev.steppe.model.job.TaskGroup;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules for a job as a whole. Whatever needs cluster state is the scheduler's to check. */
public final class JobValidator {
    private static final int MAX_UI_TEXT = 4_096;
    private static final int MAX_LINKS = 64;

    private JobValidator() {}

    public static void check(Job job, Problems here) {
        checkId(job.id(), here.at("ID"));
        if (!job.name().equals(job.id())) {
            checkName(job.name(), here.at("Name"));
        }
        here.requireRange("Priority", job.priority(), 1, 100);
        here.each("Datacenters", job.datacenters(), (name, at) -> checkName(name, at));
        ConstraintAffinitySpreadValidator.check(job.type(), job.constraints(), job.affinities(), job.spreads(), here);
        TaskValidator.checkReferences(job.meta(), Map.of(), here.at("Meta"));
        checkLaunching(job, here);
        OrderingValidator.check(job, here);
        checkUi(job.ui(), here.at("UI"));
        SecretsValidator.warnUnlessDefault(job.consulNamespace(), here.at("ConsulNamespace"));
        if (!job.vaultNamespace().isEmpty()) {
            here.at("VaultNamespace").warn("has no effect: set namespace in a vault block");
        }
        Multiregion block = job.multiregion();
        List<Job> variants =
                block == null ? List.of(job) : MultiregionValidator.check(job, block, here.at("Multiregion"));
        variants.forEach(variant -> checkGroups(variant, here));
    }

    private static void checkGroups(Job job, Problems here) {
        List<TaskGroup> groups = job.taskGroups();
        here.require(!groups.isEmpty(), "TaskGroups", "the job has no task groups; add at least one group");
        if (groups.size() > Limits.GROUPS_PER_JOB) {
            here.at("TaskGroups").error("a job may have at most " + Limits.GROUPS_PER_JOB + " groups");
            return;
        }
        Set<String> names = new HashSet<>();
        here.each("TaskGroups", groups, (group, at) -> {
            checkUniqueName(group.name(), "group", names, at.at("Name"));
            TaskGroupValidator.check(job, group, at);
        });
        long total = groups.stream().mapToLong(TaskGroup::count).sum();
        if (total > Limits.ALLOCATIONS_PER_JOB
                && groups.stream().allMatch(it -> it.count() <= Limits.ALLOCATIONS_PER_JOB)) {
            here.at("TaskGroups")
                    .error("the counts add up to %d, above the limit of %d for one job"
                            .formatted(total, Limits.ALLOCATIONS_PER_JOB));
        }
    }

    private static void checkLaunching(Job job, Problems here) {
        boolean batch = job.type().runsToCompletion();
        here.require(batch || job.periodic() == null, "Periodic", "only batch and sysbatch jobs can be periodic");
        ParameterizedJob parameters = job.parameterizedJob();
        if (parameters != null) {
            here.require(batch, "ParameterizedJob", "only batch and sysbatch jobs can be parameterized");
            parameters.metaRequired().stream()
                    .filter(Set.copyOf(parameters.metaOptional())::contains)
                    .forEach(key -> here.at("ParameterizedJob")
                            .error("meta key " + Problems.quote(key) + " is both required and optional"));
        }
        try {
            Base64.getDecoder().decode(requireNonNullElse(job.payload(), ""));
        } catch (IllegalArgumentException e) {
            here.at("Payload").error("must be base64");
        }
    }

    private static void checkUi(@Nullable JobUi ui, Problems here) {
        if (ui == null) {
            return;
        }
        here.require(
                ui.description().length() <= MAX_UI_TEXT,
                "Description",
                "is longer than " + MAX_UI_TEXT + " characters");
        here.require(ui.links().size() <= MAX_LINKS, "Links", "a job can have at most " + MAX_LINKS);
        here.each("Links", ui.links(), (link, at) -> {
            checkName(link.label(), at.at("Label"));
            at.require(
                    !link.url().isEmpty() && link.url().length() <= MAX_UI_TEXT,
                    "URL",
                    "needs between 1 and " + MAX_UI_TEXT + " characters");
            if (!link.url().matches("(?is)https?://.+")) {
                at.at("URL").warn("is shown as text, not as a link, since it does not begin with http:// or https://");
            }
        });
    }

    private static void checkId(String id, Problems here) {
        checkName(id, here);
        if (id.contains(" ")) {
            here.error("cannot contain a space");
        }
        // Clients and proxies rewrite such paths, so the job could never be read or stopped again.
        if (!id.isEmpty() && Stream.of(id.split("/", -1)).anyMatch(Set.of("", ".", "..")::contains)) {
            here.error("cannot begin or end with a slash, or hold \"//\", \".\" or \"..\" as a part of its path");
        }
    }

    static void checkUniqueName(String name, String kind, Set<String> seen, Problems here) {
        checkName(name, here);
        if (!name.isEmpty() && !seen.add(name)) {
            here.error(kind + " " + Problems.quote(name) + " is defined twice; give each its own name");
        }
    }

    private static void checkName(String name, Problems here) {
        if (name.isEmpty()) {
            here.error("is missing");
        } else if (name.length() > Limits.NAME_LENGTH) {
            here.error("is longer than " + Limits.NAME_LENGTH + " characters");
        } else if (name.codePoints()
                .anyMatch(it -> Character.isISOControl(it) || Character.getType(it) == Character.SURROGATE)) {
            here.error("cannot contain control characters or broken Unicode");
        }
    }

    public static void checkNodeConstraints(List<Constraint> constraints, Problems here) {
        ConstraintAffinitySpreadValidator.checkVolume(constraints, here);
    }
}
