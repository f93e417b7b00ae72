package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.job.internal.JobValidator;
import dev.steppe.model.job.internal.PluginDriverValidator;
import dev.steppe.model.job.internal.SidecarInjector;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Turns a job's JSON into a complete {@link Job}, and says all that is wrong with it. */
public final class JobReader {
    private static final String UNUSED_TOKEN =
            "is dropped: tasks get their rights from their own identity, and not from a submitter's token";

    private JobReader() {}

    /** Fills in the defaults and checks the result. The job is usable only if {@code problems} then has no error. */
    public static Job read(JsonNode json, Problems problems) {
        Job job = readForAnyDriver(json, problems);
        PluginDriverValidator.check(job, Map.of(), problems);
        return job;
    }

    /** As {@link #read}, but takes any driver that is not built in, with any config. Only a cluster knows its plug-ins. */
    public static Job readForAnyDriver(JsonNode json, Problems problems) {
        ObjectNode tree = JsonInput.tidy(withoutExtras(json, problems), Job.class, problems);
        addGroupDefaults(json, tree, problems);
        tidyDevices(tree, problems);
        JobDefaults.apply(tree);
        Job job = SidecarInjector.inject(withStoredDefaults(JsonInput.bind(tree, Job.class)), problems);
        JobValidator.check(job, problems);
        return job;
    }

    /** Reads a job that is known to be valid, or refuses it. */
    public static Job read(String json) {
        Problems problems = new Problems();
        Job job = read(Json.parse(json.getBytes(StandardCharsets.UTF_8)), problems);
        problems.refuseIfAny("invalid job");
        return job;
    }

    /** Drops the keys that clients send with a job but that are no part of a stored one. */
    private static JsonNode withoutExtras(JsonNode json, Problems problems) {
        if (!json.isObject()) {
            return json;
        }
        ObjectNode kept = Json.object();
        for (Map.Entry<String, JsonNode> entry : json.properties()) {
            switch (entry.getKey().toLowerCase(Locale.ROOT)) {
                case "reschedule", "migrate", "nomadtokenid", "waiting" -> {}
                case "consultoken", "vaulttoken" -> {
                    if (!entry.getValue().stringValue("").isEmpty()) {
                        problems.at(entry.getKey()).warn(UNUSED_TOKEN);
                    }
                }
                default -> kept.set(entry.getKey(), entry.getValue());
            }
        }
        return kept;
    }

    /** A job's own {@code Reschedule} and {@code Migrate} blocks are only defaults for its groups. */
    private static void addGroupDefaults(JsonNode json, ObjectNode tree, Problems problems) {
        for (Map.Entry<String, JsonNode> entry : json.properties()) {
            JsonNode block = entry.getValue();
            if (entry.getKey().equalsIgnoreCase("Reschedule") && !block.isNull()) {
                tree.set("Reschedule", JsonInput.tidy(block, ReschedulePolicy.class, problems.at("Reschedule")));
            } else if (entry.getKey().equalsIgnoreCase("Migrate") && !block.isNull()) {
                tree.set("Migrate", JsonInput.tidy(block, MigrateStrategy.class, problems.at("Migrate")));
            }
        }
    }

    /** A device block is stored untyped, so it gets here the checks and defaults that a record would. */
    private static void tidyDevices(ObjectNode job, Problems problems) {
        for (int group = 0; group < job.path("TaskGroups").size(); group++) {
            JsonNode tasks = job.path("TaskGroups").path(group).path("Tasks");
            for (int task = 0; task < tasks.size(); task++) {
                if (tasks.path(task).path("Resources").path("Devices") instanceof ArrayNode devices) {
                    Problems here = problems.at("TaskGroups")
                            .at(group)
                            .at("Tasks")
                            .at(task)
                            .at("Resources")
                            .at("Devices");
                    for (int at = 0; at < devices.size(); at++) {
                        JsonNode tidy = Json.MAPPER.valueToTree(
                                JsonInput.read(devices.get(at), DeviceRequest.class, here.at(at)));
                        devices.set(at, tidy);
                    }
                }
            }
        }
    }

    /** The defaults that a stored job has but a parsed job file does not. */
    private static Job withStoredDefaults(Job job) {
        return job.spec()
                .withStop(job.stop())
                .withDatacenters(job.datacenters().isEmpty() ? List.of("*") : job.datacenters())
                .withNodePool(job.nodePool().isEmpty() ? "default" : job.nodePool())
                .mapGroups(group -> withStoredDefaults(job, group));
    }

    private static TaskGroup withStoredDefaults(Job job, TaskGroup group) {
        ScalingPolicy scaling = group.scaling();
        return group.withScaling(scaling == null ? null : scaling.spec())
                .withServices(withStoredDefaults(group.services(), job, group, null))
                .withTasks(group.tasks().stream()
                        .map(task -> task.withServices(withStoredDefaults(task.services(), job, group, task))
                                .withScalingPolicies(task.scalingPolicies().stream()
                                        .map(ScalingPolicy::spec)
                                        .toList()))
                        .toList());
    }

    private static List<Service> withStoredDefaults(
            List<Service> services, Job job, TaskGroup group, @Nullable Task task) {
        return services.stream()
                .map(service -> withStoredDefaults(service, job, group, task))
                .toList();
    }

    private static Service withStoredDefaults(Service service, Job job, TaskGroup group, @Nullable Task task) {
        String taskName = task == null ? "" : task.name();
        String name = service.name()
                .replace("${JOB}", job.name())
                .replace("${TASKGROUP}", group.name())
                .replace("${TASK}", taskName)
                .replace("${BASE}", job.name() + "-" + group.name() + (task == null ? "" : "-" + taskName));
        List<ServiceCheck> checks = service.checks().stream()
                .map(check -> check.name().isEmpty() ? check.withName("service: \"" + name + "\" check") : check)
                .toList();
        return service.withName(name)
                .withChecks(checks)
                .withTaskName(service.taskName().isEmpty() ? taskName : service.taskName())
                .withNamespace(job.namespace());
    }

    /** Checks a volume's constraints, which are written as a job's are. */
    public static void checkNodeConstraints(List<Constraint> constraints, Problems problems) {
        JobValidator.checkNodeConstraints(constraints, problems);
    }
}
