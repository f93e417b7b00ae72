package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Fills a job's JSON with its defaults. Those that are the same everywhere stand on the records as {@link Default};
 * those here depend on the job's type or are inherited from an enclosing block.
 */
public final class JobDefaults {
    private static final JsonNode SERVICE_RESTART = block("{'Attempts': 2, 'Interval': %d}", Duration.ofMinutes(30));
    private static final JsonNode BATCH_RESTART = block("{'Attempts': 3, 'Interval': %d}", Duration.ofDays(1));
    private static final JsonNode SERVICE_RESCHEDULE = block(
            "{'Attempts': 0, 'Interval': 0, 'Delay': %d, 'DelayFunction': 'exponential', 'MaxDelay': %d, 'Unlimited': true}",
            Duration.ofSeconds(30), Duration.ofHours(1));
    private static final JsonNode BATCH_RESCHEDULE = block(
            "{'Attempts': 1, 'Interval': %d, 'Delay': %d, 'DelayFunction': 'constant', 'MaxDelay': 0, 'Unlimited': false}",
            Duration.ofDays(1), Duration.ofSeconds(5));

    private JobDefaults() {}

    /** Changes {@code job} in place. Its keys must be in their proper case and it must hold no nulls. */
    public static void apply(ObjectNode job) {
        if (text(job, "Name").isEmpty()) {
            job.put("Name", text(job, "ID"));
        }
        if (job.path("Priority").asInt(0) == 0) {
            job.remove("Priority");
        }
        String type = text(job, "Type").isEmpty() ? "service" : text(job, "Type");
        if (type.equals("service")) {
            job.withObjectProperty("Update");
        }
        objects(job, "TaskGroups").forEach(group -> fillGroup(job, type, group));
        JsonInput.fillDefaults(job, Job.class);
    }

    private static void fillGroup(ObjectNode job, String type, ObjectNode group) {
        boolean finishes = type.equals("batch") || type.equals("sysbatch");
        inherit(group, "RestartPolicy", finishes ? BATCH_RESTART : SERVICE_RESTART);
        if (type.equals("service") || job.path("Update").path("MaxParallel").asInt(1) != 0) {
            inherit(group, "Update", job.path("Update"));
        }
        inherit(group, "ReschedulePolicy", job.path("Reschedule"));
        inherit(group, "Migrate", job.path("Migrate"));
        if (type.equals("service")) {
            inherit(group, "ReschedulePolicy", SERVICE_RESCHEDULE);
            group.withObjectProperty("Migrate");
        } else if (type.equals("batch")) {
            inherit(group, "ReschedulePolicy", BATCH_RESCHEDULE);
        }
        if (group.get("Scaling") instanceof ObjectNode scaling) {
            if (!group.has("Count") && scaling.has("Min")) {
                group.set("Count", scaling.get("Min"));
            }
            if (!scaling.has("Min")) {
                scaling.put("Min", group.path("Count").asInt(1));
            }
        }
        String jobName = text(job, "Name");
        objects(group, "Services").forEach(service -> fillService(service, jobName, text(group, "Name"), ""));
        objects(group, "Tasks").forEach(task -> fillTask(jobName, group, task));
    }

    private static void fillTask(String jobName, ObjectNode group, ObjectNode task) {
        inherit(task, "RestartPolicy", group.path("RestartPolicy"));
        ObjectNode resources = task.withObjectProperty("Resources");
        if (!resources.has("CPU")) {
            resources.put("CPU", resources.path("Cores").asInt(0) > 0 ? 0 : 100);
        }
        if (task.has("Lifecycle") && text(task.get("Lifecycle"), "Hook").isEmpty()) {
            task.remove("Lifecycle");
        }
        if (task.get("Consul") instanceof ObjectNode consul
                && text(consul, "Cluster").isEmpty()) {
            consul.put("Cluster", "default");
        }
        // The block is kept as it is given, and Go's clients send back a null for each key that it lacks.
        if (task.get("Vault") instanceof ObjectNode vault && !vault.isEmpty()) {
            vault.removeNulls();
            if (vault.isEmpty()) {
                vault.put("Env", true);
            }
        }
        objects(task, "Templates").forEach(JobDefaults::fillTemplate);
        objects(task, "Artifacts").forEach(JobDefaults::fillArtifact);
        objects(task, "Services")
                .forEach(service -> fillService(service, jobName, text(group, "Name"), text(task, "Name")));
    }

    private static void fillArtifact(ObjectNode artifact) {
        if (!artifact.has("RelativeDest")) {
            String source = text(artifact, "GetterSource");
            String file =
                    text(artifact, "GetterMode").equals("file") ? source.substring(source.lastIndexOf('/') + 1) : "";
            artifact.put("RelativeDest", "local/" + file);
        }
    }

    private static void fillService(ObjectNode service, String job, String group, String task) {
        if (text(service, "Name").isEmpty()) {
            service.put("Name", job + "-" + group + (task.isEmpty() ? "" : "-" + task));
        }
        String onUpdate = text(service, "OnUpdate").isEmpty() ? "require_healthy" : text(service, "OnUpdate");
        objects(service, "Checks").forEach(check -> {
            fillCheckRestart(check, service.path("CheckRestart"));
            if (text(check, "OnUpdate").isEmpty()) {
                check.put("OnUpdate", onUpdate);
            }
        });
    }

    /** Clients send 0 and false for an unset limit and flag, so those values must not override the service's. */
    private static void fillCheckRestart(ObjectNode check, JsonNode ofService) {
        if (check.get("CheckRestart") instanceof ObjectNode own) {
            own.removeIf(value -> value.isBoolean() && !value.booleanValue());
            if (own.path("Limit").asInt(0) == 0) {
                own.remove("Limit");
            }
        }
        inherit(check, "CheckRestart", ofService);
        if (check.get("CheckRestart") instanceof ObjectNode restart && !restart.has("Grace")) {
            restart.put("Grace", Duration.ofSeconds(1).toNanos());
        }
    }

    private static void fillTemplate(ObjectNode template) {
        String signal = text(template, "ChangeSignal").toUpperCase(Locale.ROOT);
        boolean signals = text(template, "ChangeMode").equals("signal");
        template.put("ChangeSignal", signals && !template.has("ChangeSignal") ? "SIGHUP" : signal);
    }

    /** Gives the block {@code field} each value of {@code outer} that it does not set itself. */
    private static void inherit(ObjectNode owner, String field, JsonNode outer) {
        if (outer.isObject()) {
            ObjectNode block = owner.withObjectProperty(field);
            outer.properties().forEach(entry -> block.putIfAbsent(entry.getKey(), entry.getValue()));
        }
    }

    private static Stream<ObjectNode> objects(JsonNode owner, String field) {
        return owner.path(field).valueStream().filter(JsonNode::isObject).map(ObjectNode.class::cast);
    }

    private static String text(JsonNode owner, String field) {
        return owner.path(field).stringValue("");
    }

    private static JsonNode block(String json, Duration... durations) {
        return Json.MAPPER.readTree(json.replace('\'', '"')
                .formatted(Stream.of(durations).map(Duration::toNanos).toArray()));
    }
}
