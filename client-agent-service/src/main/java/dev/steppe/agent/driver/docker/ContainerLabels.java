package dev.steppe.agent.driver.docker;

import dev.steppe.driver.TaskEnvironment;
import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.protocol.Assignment;
import java.util.Map;
import java.util.TreeMap;

/** The labels that name a container's allocation and task: Steppe's for the agent, and Nomad's for log shippers. */
final class ContainerLabels {
    static final String ALLOCATION = "dev.steppe.alloc_id";
    static final String TASK = "dev.steppe.task";
    private static final String NOMAD = "com.hashicorp.nomad.";

    /** For a container that no allocation owns, so that the next agent removes it if this one is killed first. */
    static final Map<String, String> TEMPORARY = Map.of(ALLOCATION, "");

    private ContainerLabels() {}

    static Map<String, String> of(Assignment allocation, TaskEnvironment environment) {
        Map<String, String> labels = new TreeMap<>();
        labels.put(ALLOCATION, allocation.id());
        labels.put("dev.steppe.namespace", allocation.job().namespace());
        labels.put("dev.steppe.job_id", allocation.job().id());
        labels.put("dev.steppe.group", allocation.group().name());
        if (environment.lookUp("attr." + BesideNomadFingerprint.ATTRIBUTE).isEmpty()) {
            labels.put(NOMAD + "alloc_id", allocation.id());
            labels.put(NOMAD + "allocation_id", allocation.id()); // as Nomad's manual spells it
        }
        labels.put(NOMAD + "namespace", allocation.job().namespace());
        labels.put(NOMAD + "job_id", allocation.job().id());
        labels.put(NOMAD + "job_name", allocation.job().name());
        labels.put(NOMAD + "task_group_name", allocation.group().name());
        environment.lookUp("node.unique.id").ifPresent(id -> labels.put(NOMAD + "node_id", id));
        environment.lookUp("node.unique.name").ifPresent(name -> labels.put(NOMAD + "node_name", name));
        return labels;
    }

    static Map<String, String> of(TaskLaunchRequest launch) {
        Map<String, String> labels = of(launch.allocation(), launch.environment());
        labels.put(TASK, launch.task().name());
        labels.put(NOMAD + "task_name", launch.task().name());
        return labels;
    }
}
