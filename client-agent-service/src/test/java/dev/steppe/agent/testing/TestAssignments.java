package dev.steppe.agent.testing;

import dev.steppe.model.Problems;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.allocation.DesiredStatus;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Amount;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.node.ObjectNode;

/** Builds assignments from the JSON that a user would send, with single quotes for double ones. */
public final class TestAssignments {
    public static final String IDLE = "exec sleep 600";
    public static final String LOOP = "while true; do sleep 0.05; done";

    private TestAssignments() {}

    /** A raw_exec task named "main" that hands the script to a shell. */
    public static ObjectNode task(String script) {
        return task("main", script, "");
    }

    public static ObjectNode task(String name, String script, String fields) {
        ObjectNode task = object("'Name': '" + name + "', 'Driver': 'raw_exec', 'Resources': {'MemoryMB': 64}");
        task.putObject("Config")
                .put("command", "/bin/sh")
                .putArray("args")
                .add("-c")
                .add(script);
        return task.setAll(object(fields));
    }

    public static Assignment service(String groupFields, ObjectNode... tasks) {
        return assignment("service", groupFields, tasks);
    }

    public static Assignment batch(String groupFields, ObjectNode... tasks) {
        return assignment("batch", groupFields, tasks);
    }

    public static ObjectNode object(String fields) {
        return (ObjectNode) Json.MAPPER.readTree("{" + fields.replace('\'', '"') + "}");
    }

    private static Assignment assignment(String type, String groupFields, ObjectNode... tasks) {
        ObjectNode group =
                object("'Name': 'web', 'RestartPolicy': {'Attempts': 0}").setAll(object(groupFields));
        group.putArray("Tasks").addAll(List.of(tasks));
        ObjectNode spec = object("'ID': 'shop', 'Type': '" + type + "'");
        spec.putArray("TaskGroups").add(group);
        Problems problems = new Problems();
        Job job = JobReader.readForAnyDriver(spec, problems);
        problems.refuseIfAny("invalid job");
        Map<String, Grant.TaskShare> shares = new HashMap<>();
        job.taskGroups()
                .getFirst()
                .tasks()
                .forEach(task -> shares.put(
                        task.name(), new Grant.TaskShare(100, task.resources().memoryMb(), 0, List.of())));
        Grant grant = new Grant(Amount.ZERO, shares, List.of());
        return new Assignment(
                UUID.randomUUID().toString(),
                "shop.web[0]",
                0,
                job,
                1,
                grant,
                DesiredStatus.RUN,
                ClientStatus.PENDING,
                "",
                false,
                false,
                "",
                List.of(),
                0);
    }

    /** Grants a free port on loopback, labelled "http" and mapped to 8080. */
    public static Assignment withPort(Assignment assignment) throws IOException {
        try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            Grant.Port port = new Grant.Port("http", free.getLocalPort(), 8080, "127.0.0.1", "");
            return assignment.withGrant(
                    new Grant(assignment.grant().total(), assignment.grant().tasks(), List.of(port)));
        }
    }
}
