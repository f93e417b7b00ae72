package dev.steppe.agent.workspace.environment;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.Ids;
import dev.steppe.model.allocation.Grant;
import dev.steppe.model.job.Connect;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.ParameterizedJob;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.VariableReferences;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds the environments of one allocation and its tasks. */
public final class TaskEnvironmentFactory {
    private final Assignment allocation;
    private final Map<String, String> variables = new TreeMap<>();
    private final Map<String, String> properties = new HashMap<>();

    /** Where a task finds its directories. */
    public record TaskPaths(String shared, String local, String secrets) {
        public static final TaskPaths ISOLATED = new TaskPaths("/alloc", "/local", "/secrets");

        public static TaskPaths onHost(TaskDirectory directory) {
            return new TaskPaths(
                    directory.allocation().shared().toString(),
                    directory.local().toString(),
                    directory.secrets().toString());
        }
    }

    /** {@code inherited} are those of the agent's own variables that the task may see. */
    public TaskEnvironmentFactory(Assignment allocation, Node node, Map<String, String> inherited) {
        this.allocation = allocation;
        variables.putAll(inherited);
        addNode(node);
        addAllocation();
        addUpstreams();
    }

    public TaskEnvironment forGroup() {
        addPorts("", true);
        return withOwn(Map.of(), Map.of());
    }

    /** A task with no network of its own must listen on the host's port, whatever a bridge would have mapped it to. */
    public TaskEnvironment forTask(Task task, TaskPaths paths, boolean ownNetwork) {
        boolean onHostNetwork = allocation.group().networks().stream()
                .allMatch(network -> Set.of("", "host").contains(network.mode()));
        set("TASK_NAME", task.name());
        set("ALLOC_DIR", paths.shared());
        set("TASK_DIR", paths.local());
        set("SECRETS_DIR", paths.secrets());
        addResourceLimits(requireNonNull(allocation.grant().tasks().get(task.name())));
        addPorts(task.name(), ownNetwork || onHostNetwork);
        return withOwn(task.meta(), task.env());
    }

    private TaskEnvironment environment() {
        return new TaskEnvironment(variables, properties);
    }

    private void addNode(Node node) {
        properties.put("node.unique.id", node.id());
        properties.put("node.unique.name", node.name());
        properties.put("node.datacenter", node.datacenter());
        properties.put("node.class", node.nodeClass());
        properties.put("node.pool", node.nodePool());
        properties.put("node.region", allocation.job().region());
        node.attributes().forEach((name, value) -> properties.put("attr." + name, value));
        node.meta().forEach((name, value) -> properties.put("meta." + name, value));
        set("DC", node.datacenter());
    }

    private void addAllocation() {
        Job job = allocation.job();
        set("ALLOC_ID", allocation.id());
        set("SHORT_ALLOC_ID", Ids.shorten(allocation.id()));
        set("ALLOC_NAME", allocation.name());
        set("ALLOC_INDEX", allocation.index());
        set("GROUP_NAME", allocation.group().name());
        set("JOB_ID", job.id());
        set("JOB_NAME", job.name());
        set("NAMESPACE", job.namespace());
        set("REGION", job.region());
        if (!job.parentId().isEmpty()) {
            set("JOB_PARENT_ID", job.parentId());
        }
    }

    private void addUpstreams() {
        for (Sidecar sidecar : Sidecar.allOf(allocation.group())) {
            for (Connect.Upstream upstream : sidecar.proxy().upstreams()) {
                if (upstream.localBindSocketPath().isEmpty()) {
                    String ip = upstream.bindAddress();
                    set("UPSTREAM_IP_" + upstream.destinationName(), ip);
                    set("UPSTREAM_PORT_" + upstream.destinationName(), upstream.localBindPort());
                    set(
                            "UPSTREAM_ADDR_" + upstream.destinationName(),
                            (ip.contains(":") ? "[" + ip + "]" : ip) + ":" + upstream.localBindPort());
                }
            }
        }
    }

    private void addResourceLimits(Grant.TaskShare share) {
        set("CPU_LIMIT", share.cpu());
        set("MEMORY_LIMIT", share.memoryMb());
        if (share.memoryMaxMb() > 0) {
            set("MEMORY_MAX_LIMIT", share.memoryMaxMb());
        }
        if (!share.cores().isEmpty()) {
            set("CPU_CORES", share.cores().stream().map(String::valueOf).collect(Collectors.joining(",")));
        }
    }

    private void addPorts(String task, boolean mapped) {
        for (Grant.Port port : allocation.grant().ports()) {
            boolean own = port.task().isEmpty() || port.task().equals(task);
            String label = own ? port.label() : port.task() + "_" + port.label();
            String address =
                    (port.hostIp().contains(":") ? "[" + port.hostIp() + "]" : port.hostIp()) + ":" + port.value();
            int listenPort = own && mapped && port.to() > 0 ? port.to() : port.value();
            set("PORT_" + label, listenPort);
            set("ALLOC_PORT_" + label, listenPort);
            set("HOST_PORT_" + label, port.value());
            for (String prefix : List.of("", "HOST_")) {
                set(prefix + "IP_" + label, port.hostIp());
                set(prefix + "ADDR_" + label, address);
            }
        }
    }

    private TaskEnvironment withOwn(Map<String, String> taskMeta, Map<String, String> env) {
        Job job = allocation.job();
        ParameterizedJob parameters = job.parameterizedJob();
        Map<String, String> meta = new HashMap<>();
        if (parameters != null) {
            parameters.metaOptional().forEach(key -> meta.put(key, ""));
        }
        Stream.of(job.meta(), allocation.group().meta(), taskMeta).forEach(meta::putAll);
        if (parameters != null) {
            // Whoever may only dispatch the job must not be able to read its env through a parameter.
            Map<String, String> given = new HashMap<>(meta);
            given.keySet()
                    .retainAll(Set.copyOf(
                            Stream.concat(parameters.metaRequired().stream(), parameters.metaOptional().stream())
                                    .toList()));
            meta.keySet().removeAll(given.keySet());
            given.replaceAll((_, value) -> environment().interpolate(value));
            VariableReferences.ofMeta(given).forEach(this::put);
        }
        Map<String, String> definitions = VariableReferences.ofMeta(meta);
        TaskEnvironment names =
                environment().with(VariableReferences.resolve(definitions, environment()::lookUp, _ -> {}));
        Map<String, String> own = new HashMap<>();
        env.forEach((name, value) -> own.put(names.interpolate(name), value));
        definitions.putAll(own);
        // Validation has warned of what cannot be filled in.
        VariableReferences.resolve(definitions, environment()::lookUp, _ -> {}).forEach((name, value) -> {
            if (own.containsKey(name)) {
                variables.put(name, value);
            } else {
                put(name, value);
            }
        });
        return environment();
    }

    private void set(String name, Object value) {
        put("NOMAD_" + name, value.toString());
        put(VariableReferences.sanitize("NOMAD_" + name), value.toString());
    }

    /** A shell cannot read {@code NOMAD_PORT_my-port}, so only interpolation knows that spelling. */
    private void put(String name, String value) {
        (name.equals(VariableReferences.sanitize(name)) ? variables : properties).put(name, value);
    }
}
