package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Checks a task whose driver is not built in against the schemas that nodes publish. */
public final class PluginDriverValidator {
    private static final Map<String, String> INSTEAD = Map.of(
            "containerd-driver", "use docker or podman",
            "rkt", "use docker or podman",
            "lxc", "use docker or exec",
            "qemu", "start qemu-system with raw_exec",
            "firecracker-task-driver", "start firecracker with raw_exec");

    private PluginDriverValidator() {}

    /** A task is valid if any schema takes it, so that no node can have a job refused that another would run. */
    public static void check(Job job, Map<String, ? extends Collection<DriverSchema>> offered, Problems problems) {
        problems.each(
                "TaskGroups",
                job.taskGroups(),
                (group, at) -> at.each("Tasks", group.tasks(), (task, here) -> {
                    if (task.driver().isEmpty() || DriverSchema.isBuiltIn(task.driver())) {
                        return;
                    }
                    Collection<DriverSchema> schemas = offered.get(task.driver());
                    if (schemas == null) {
                        here.at("Driver").error(unknown(task.driver(), offered.keySet()));
                    } else {
                        schemas.stream()
                                .min(Comparator.comparingInt(schema ->
                                        problemsOf(schema, group, task).errors().size()))
                                .ifPresent(closest -> check(closest, group, task, here));
                    }
                }));
    }

    public static Problems problemsOf(DriverSchema schema, TaskGroup group, Task task) {
        Problems problems = new Problems();
        check(schema, group, task, problems);
        return problems;
    }

    private static void check(DriverSchema schema, TaskGroup group, Task task, Problems here) {
        String driver = task.driver();
        Map<String, List<DriverSchema.Key>> byBlock =
                schema.keys().stream().collect(Collectors.groupingBy(DriverSchema.Key::block));
        keysOf(driver, "", byBlock).check(task.config(), here.at("Config"));
        List<DriverSchema.Feature> has = schema.features();
        here.require(
                task.user().isEmpty() || has.contains(DriverSchema.Feature.USER),
                "User",
                driver + " cannot run a task as another user");
        here.require(
                task.volumeMounts().isEmpty() || has.contains(DriverSchema.Feature.MOUNTS),
                "VolumeMounts",
                driver + " cannot mount volumes");
        here.require(
                task.resources().devices().isEmpty() || has.contains(DriverSchema.Feature.DEVICES),
                "Resources",
                driver + " cannot give a task devices");
        for (Network network : group.networks()) {
            here.require(
                    Set.of("", "host").contains(network.mode()) || has.contains(DriverSchema.Feature.NETWORK_NAMESPACE),
                    "Driver",
                    driver + " cannot join the group's " + Problems.quote(network.mode())
                            + " network; use mode \"host\"");
            if (network.dns() != null && !has.contains(DriverSchema.Feature.RESOLVER)) {
                here.at("Driver").warn(driver + " tasks do not use the group's dns block");
            }
        }
    }

    private static DriverConfigSchema keysOf(String driver, String block, Map<String, List<DriverSchema.Key>> byBlock) {
        DriverConfigSchema keys = new DriverConfigSchema(block.isEmpty() ? driver : block);
        for (DriverSchema.Key key : byBlock.getOrDefault(block, List.of())) {
            String name = key.path().substring(key.path().lastIndexOf('.') + 1);
            DriverConfigSchema.Type type = switch (key.type()) {
                case STRING -> DriverConfigSchema.TEXT;
                case INTEGER -> DriverConfigSchema.NUMBER;
                case BOOLEAN -> DriverConfigSchema.FLAG;
                case STRING_LIST -> DriverConfigSchema.TEXTS;
                case STRING_MAP -> DriverConfigSchema.PAIRS;
                case BLOCK -> DriverConfigSchema.blocks(keysOf(driver, key.path(), byBlock));
            };
            keys.with(type, name);
            if (key.required()) {
                keys.requiring(name);
            }
        }
        return keys;
    }

    private static String unknown(String driver, Set<String> plugins) {
        Set<String> known = new TreeSet<>(DriverValidator.SCHEMAS.keySet());
        known.addAll(plugins);
        String meant = Spelling.didYouMean(driver, known);
        String instead = "use one of " + String.join(", ", new TreeSet<>(DriverValidator.SCHEMAS.keySet()))
                + ", or put its jar in an agent's --plugin-dir";
        return "driver " + Problems.quote(driver) + " is not supported"
                + (meant.isEmpty() ? "; " + INSTEAD.getOrDefault(driver, instead) : meant);
    }

    /** Whether a name is more likely a mistake than a plug-in's. */
    public static boolean isNearBuiltIn(String driver) {
        return Spelling.closest(driver, DriverValidator.SCHEMAS.keySet()).isPresent();
    }
}
