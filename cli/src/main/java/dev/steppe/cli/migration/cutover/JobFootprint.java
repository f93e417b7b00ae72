package dev.steppe.cli.migration.cutover;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.Problems;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What a job holds outside itself: volumes, ports, machines and names. That decides whether two copies may run at once,
 * and what a move leaves behind.
 *
 * @param allocations those that run on the cluster that the job leaves
 */
record JobFootprint(JsonNode job, List<JsonNode> allocations, Machines machines) {

    Optional<String> whyOnlyOneMayRun() {
        return groups().flatMap(group -> exclusiveVolumes(group, ".*"))
                .findFirst()
                .map(volume -> "it holds the volume " + Problems.quote(volume))
                .or(() -> ports("ReservedPorts")
                        .findFirst()
                        .filter(_ -> machines.hidden() || sharesMachine())
                        .map(port -> "it has the static port %s, and %s"
                                .formatted(
                                        text(port, "Value"),
                                        machines.hidden()
                                                ? "a token may not read nodes to tell whether the clusters share a machine"
                                                : "the clusters share a machine")));
    }

    /** Whether the job's version is unproven while an older one serves. A move, or its undo, would end the older one. */
    boolean isBetweenReleases() {
        return text(job, "Type").equals("service")
                && !job.path("Stable").asBoolean(false)
                && allocations.stream()
                        .anyMatch(it -> text(it, "DesiredStatus").equals("run")
                                && it.path("JobVersion").asLong(0)
                                        < job.path("Version").asLong(0));
    }

    /** What the move may break although the job becomes healthy. {@code plan} is the other cluster's. */
    List<String> cautions(JsonNode plan, boolean toSteppe) {
        List<String> cautions = new ArrayList<>();
        int placed = plan.at("/Annotations/DesiredTGUpdates")
                .valueStream()
                .flatMap(group -> Stream.of("Place", "Ignore", "InPlaceUpdate", "DestructiveUpdate")
                        .map(group::path))
                .mapToInt(it -> it.asInt(0))
                .sum();
        if (text(job, "Type").equals("system") && placed < allocations.size()) {
            cautions.add("It has %d allocations and would have %d, so some machines would go without it."
                    .formatted(allocations.size(), placed));
        }
        if (groups().anyMatch(it -> it.at("/EphemeralDisk/Sticky").asBoolean(false))) {
            cautions.add("The data on its sticky ephemeral disk does not move.");
        }
        if (!machines.hidden() && !sharesMachine()) {
            groups().flatMap(group -> exclusiveVolumes(group, "host"))
                    .findFirst()
                    .ifPresent(volume -> cautions.add(
                            "The data in %s does not move, and the other cluster has no node on the machine that holds it."
                                    .formatted(Problems.quote(volume))));
        }
        if (job.findValues("CSIPluginConfig").stream().anyMatch(JsonNode::isObject)) {
            cautions.add("It is a CSI plug-in, which the volumes of jobs that stay behind may still need.");
        }
        if (hasService("nomad")) {
            cautions.add("Jobs that stay behind will no longer find its services with nomadService.");
        }
        if (toSteppe) {
            agentCautions().forEach(cautions::add);
        }
        return cautions;
    }

    private Stream<String> agentCautions() {
        boolean hasContainers =
                job.findValues("Driver").stream().anyMatch(it -> it.asString("").equals("docker"));
        return Stream.of(
                        machines.steppeSample().stream()
                                .filter(agent -> hasService("consul") && lacks(agent, "consul.external"))
                                .map(agent ->
                                        "Its services would leave Consul: the agent on %s has no --consul-address."
                                                .formatted(text(agent, "Name"))),
                        machines.sharedSample().stream()
                                .map(Machines.Shared::agent)
                                .filter(agent -> hasContainers && lacks(agent, "steppe.beside_nomad"))
                                .map(agent ->
                                        "Nomad would kill its containers on %s: the agent there has no --beside-nomad."
                                                .formatted(text(agent, "Name"))),
                        machines.sharedSample().stream()
                                .filter(it -> ports("DynamicPorts").findAny().isPresent() && portsOverlap(it))
                                .map(it ->
                                        "Both clusters hand out the same ports on %s; give the agent a --min-dynamic-port and --max-dynamic-port of its own."
                                                .formatted(text(it.agent(), "Name"))))
                .flatMap(ofOneKind -> ofOneKind.limit(1));
    }

    /** A job that runs nothing just now, as between two launches, may come to any node. */
    private boolean sharesMachine() {
        return allocations.isEmpty()
                ? !machines.sharedIds().isEmpty()
                : allocations.stream().anyMatch(it -> machines.sharedIds().contains(text(it, "NodeID")));
    }

    private boolean hasService(String provider) {
        return job.findValues("Services").stream()
                .flatMap(JsonNode::valueStream)
                .anyMatch(it -> text(it, "Provider").equals("nomad") == provider.equals("nomad"));
    }

    private Stream<JsonNode> groups() {
        return job.path("TaskGroups").valueStream();
    }

    private Stream<JsonNode> ports(String kind) {
        return job.findValues(kind).stream().flatMap(JsonNode::valueStream);
    }

    /** What a group writes or attaches to one node: its volumes, and the host's paths and named volumes of its containers. */
    private static Stream<String> exclusiveVolumes(JsonNode group, String typePattern) {
        List<JsonNode> tasks = JsonTableRows.of(group.path("Tasks"));
        Stream<String> declared = JsonTableRows.named(group.path("Volumes")).stream()
                .filter(volume -> text(volume, "Type").matches(typePattern))
                .filter(volume -> text(volume, "AccessMode").startsWith("single-node") || !isOnlyRead(volume, tasks))
                .map(volume -> text(volume, "Source"));
        return Stream.concat(declared, tasks.stream().flatMap(task -> containerVolumes(task.path("Config"))));
    }

    private static boolean isOnlyRead(JsonNode volume, List<JsonNode> tasks) {
        List<JsonNode> mounts = tasks.stream()
                .flatMap(task -> task.path("VolumeMounts").valueStream())
                .filter(mount -> text(mount, "Volume").equals(text(volume, "Name")))
                .toList();
        return volume.path("ReadOnly").asBoolean(false)
                || (!mounts.isEmpty()
                        && mounts.stream()
                                .allMatch(mount -> mount.path("ReadOnly").asBoolean(false)));
    }

    private static Stream<String> containerVolumes(JsonNode config) {
        Stream<String> volumes = config.path("volumes")
                .valueStream()
                .map(it -> it.asString("").split(":", -1))
                .filter(parts ->
                        parts.length < 3 || !List.of(parts[2].split(",", -1)).contains("ro"))
                .map(parts -> parts[0])
                .filter(source -> isHostPath(source) || (config.hasNonNull("volume_driver") && !source.contains("/")));
        Stream<String> mounts = Stream.of("mount", "mounts")
                .map(config::path)
                .flatMap(it -> it.isObject() ? Stream.of(it) : it.valueStream())
                .filter(it -> !it.path("readonly").asBoolean(false))
                .filter(it -> !text(it, "type").equals("bind") || isHostPath(text(it, "source")))
                .map(it -> text(it, "source"));
        return Stream.concat(volumes, mounts).filter(source -> !source.isEmpty());
    }

    /** A variable may stand for any path, unless it names one of the task's own directories. */
    private static boolean isHostPath(String source) {
        return source.startsWith("/")
                || (source.startsWith("${") && !source.matches("\\$\\{NOMAD_(ALLOC|TASK|SECRETS)_DIR}.*"));
    }

    private static boolean portsOverlap(Machines.Shared machine) {
        JsonNode client = machine.client().path("NodeResources");
        JsonNode agent = machine.agent().path("NodeResources");
        return client.path("MinDynamicPort").asInt(0)
                        <= agent.path("MaxDynamicPort").asInt(0)
                && agent.path("MinDynamicPort").asInt(0)
                        <= client.path("MaxDynamicPort").asInt(0);
    }

    private static boolean lacks(JsonNode node, String attribute) {
        return !node.path("Attributes").has(attribute);
    }
}
