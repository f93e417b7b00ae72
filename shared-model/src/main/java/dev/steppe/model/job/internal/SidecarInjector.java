package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Connect;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.LogConfig;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Adds a task and a port for each of a job's sidecars. A job that has them already, as one that was read back does,
 * comes out the same. A task that claims to be a sidecar is always made anew, so it can never run anything else.
 */
public final class SidecarInjector {
    private static final String TASK = """
            {"Driver": "exec", "KillSignal": "SIGUSR1", "Lifecycle": {"Hook": "prestart", "Sidecar": true},
             "Config": {"command": "haproxy", "args": ["-W", "-db", "-f", "/secrets/haproxy.cfg"]},
             "Env": {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
             "Resources": {"CPU": 250, "MemoryMB": 128}, "LogConfig": {"MaxFiles": 2, "MaxFileSizeMB": 2}}
            """;

    private SidecarInjector() {}

    public static Job inject(Job job, Problems problems) {
        List<TaskGroup> groups = new ArrayList<>();
        problems.each("TaskGroups", job.taskGroups(), (group, here) -> groups.add(inject(job, group, here)));
        return job.withTaskGroups(List.copyOf(groups));
    }

    private static TaskGroup inject(Job job, TaskGroup group, Problems here) {
        if (group.services().stream().allMatch(service -> service.connect().isEmpty())
                && group.tasks().stream().noneMatch(Sidecar::isRunBy)) {
            return group;
        }
        List<Service> services = new ArrayList<>();
        List<Task> tasks = new ArrayList<>(
                group.tasks().stream().filter(task -> !Sidecar.isRunBy(task)).toList());
        List<String> labels = new ArrayList<>();
        here.each("Services", group.services(), (given, at) -> {
            Service service =
                    given.connect().isEmpty() ? given : canonical(job, group, given, labels, at.at("Connect"));
            services.add(service);
            Sidecar.of(service).ifPresent(sidecar -> {
                tasks.add(taskOf(
                        sidecar,
                        Connect.read(service, new Problems()).sidecarTask(),
                        group,
                        at.at("Connect").at("SidecarTask")));
                if (sidecar.portLabel().equals("connect-proxy-" + service.name())) {
                    labels.add(sidecar.portLabel());
                }
            });
        });
        here.each("Tasks", group.tasks(), (task, at) -> {
            if (Sidecar.isRunBy(task)
                    && tasks.stream()
                            .noneMatch(made -> made.kind().equals(task.kind())
                                    && made.config().equals(task.config()))) {
                at.at("Kind")
                        .warn("the task is dropped: each sidecar_service gets an HAProxy, and no other proxy is run");
            }
        });
        return group.withServices(List.copyOf(services))
                .withTasks(List.copyOf(tasks))
                .withNetworks(group.networks().stream()
                        .map(network -> withPorts(network, labels))
                        .toList());
    }

    /** One spelling for each meaning, so that a client that sends every empty field changes nothing. */
    private static Service canonical(Job job, TaskGroup group, Service service, List<String> labels, Problems here) {
        String name = service.name()
                .replace("${NOMAD_JOB_NAME}", job.name())
                .replace("${NOMAD_JOB_ID}", job.id())
                .replace("${NOMAD_GROUP_NAME}", group.name())
                .replace("${NOMAD_NAMESPACE}", job.namespace());
        List<ServiceCheck> checks = new ArrayList<>();
        for (ServiceCheck check : service.checks()) {
            if (Sidecar.isExposed(check) && check.portLabel().isEmpty()) {
                labels.add("connect-check-" + name + "-" + checks.size());
                checks.add(check.withPortLabel(labels.getLast()));
            } else {
                checks.add(check);
            }
        }
        JsonNode block = Json.MAPPER.valueToTree(Connect.read(service, here));
        dropUnset(block);
        ObjectNode holder = Json.object();
        holder.set("Connect", Json.parse(Json.bytes(block)));
        return service.withName(name)
                .withChecks(List.copyOf(checks))
                .withConnect(JsonInput.bind(holder, Service.class).connect());
    }

    private static void dropUnset(JsonNode json) {
        json.forEach(SidecarInjector::dropUnset);
        if (json instanceof ObjectNode object) {
            object.removeIf(JsonNode::isNull);
        }
    }

    private static Task taskOf(Sidecar sidecar, Connect.@Nullable SidecarTask given, TaskGroup group, Problems here) {
        ObjectNode json = (ObjectNode) Json.MAPPER.readTree(TASK);
        if (given != null) {
            ObjectNode resources =
                    JsonInput.tidy(Json.MAPPER.valueToTree(given.resources()), Resources.class, here.at("Resources"));
            if (resources.path("Cores").asInt(0) > 0) {
                json.withObjectProperty("Resources").put("CPU", 0);
            }
            json.withObjectProperty("Resources").setAll(resources);
            json.withObjectProperty("LogConfig")
                    .setAll(JsonInput.tidy(
                            Json.MAPPER.valueToTree(given.logConfig()), LogConfig.class, here.at("LogConfig")));
            json.set("Meta", Json.MAPPER.valueToTree(given.meta()));
            json.set("KillTimeout", Json.MAPPER.valueToTree(given.killTimeout()));
            json.set("ShutdownDelay", Json.MAPPER.valueToTree(given.shutdownDelay()));
        }
        return JsonInput.read(json, Task.class, new Problems())
                .withName(sidecar.task())
                .withKind(Sidecar.KIND_PREFIX + sidecar.service())
                .withRestartPolicy(group.restartPolicy());
    }

    private static Network withPorts(Network network, List<String> labels) {
        Set<String> present =
                network.allPorts().stream().map(Network.Port::label).collect(Collectors.toSet());
        Stream<Network.Port> added = labels.stream()
                .distinct()
                .filter(label -> !present.contains(label))
                .map(label -> new Network.Port(label, 0, -1, ""));
        return network.withDynamicPorts(
                Stream.concat(network.dynamicPorts().stream(), added).toList());
    }
}
