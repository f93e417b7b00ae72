package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Vault;
import dev.steppe.model.job.Volume;
import dev.steppe.model.job.plugin.PluginDriverRules;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.AgentFeature;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeValue;
import dev.steppe.model.version.FeatureVersions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A group's hard rules that depend only on a node's own properties, and not on the allocations that it runs. */
public final class NodeFeasibilityFilters {
    private static final NodeRejectionReason.Filtered MISSING_DRIVERS = new NodeRejectionReason.Missing("drivers");

    private static final NodeRejectionReason.Filtered MISSING_PROXY =
            new NodeRejectionReason.Missing("HAProxy 2.6 or newer, for sidecars");
    private static final NodeRejectionReason.Filtered MISSING_AGENT =
            new NodeRejectionReason.Missing("an agent that is new enough for this job");

    private final TaskGroup group;
    private final List<Filter> classFilters = new ArrayList<>();
    private final List<Filter> nodeFilters = new ArrayList<>();
    private final Map<Integer, Boolean> agentVersionSuffices = new HashMap<>();

    /**
     * @param isTransient whether a node fails the rule only temporarily, in which case running allocations stay on it
     */
    private record Filter(NodeRejectionReason.Filtered veto, Predicate<Node> admits, Predicate<Node> isTransient) {
        Filter(NodeRejectionReason.Filtered veto, Predicate<Node> admits) {
            this(veto, admits, _ -> false);
        }
    }

    /** With no state to look volumes up in, they filter out no node. */
    public NodeFeasibilityFilters(Job job, TaskGroup group, AllocationResourceRequest resources) {
        this(job, group, resources, null);
    }

    public NodeFeasibilityFilters(
            Job job, TaskGroup group, AllocationResourceRequest resources, @Nullable VolumeChecker volumes) {
        this.group = group;
        job.constraints().forEach(rule -> add(rule, job.region()));
        classFilters.add(new Filter(MISSING_DRIVERS, this::hasDrivers, _ -> true));
        if (PluginDriverRules.usedBy(group)) {
            classFilters.add(new Filter(
                    new NodeRejectionReason.Missing("a version of the driver that takes the task's config"),
                    this::pluginsTakeTasks,
                    _ -> true));
        }
        classFilters.add(new Filter(MISSING_AGENT, node -> agentKnows(node, job)));
        group.constraints().forEach(rule -> add(rule, job.region()));
        group.tasks().forEach(task -> task.constraints().forEach(rule -> add(rule, job.region())));
        group.volumes().values().stream()
                .filter(volume -> volumes != null && !volume.perAlloc() && volumes.isStatic(volume))
                .forEach(this::add);
        Stream.of(AgentFeature.values())
                .filter(feature -> feature.usedBy(group))
                .forEach(feature -> classFilters.add(new Filter(
                        new NodeRejectionReason.Missing("an agent that is new enough for " + Json.name(feature)),
                        feature::offeredBy)));
        if (GroupNetworkRules.needsCni(group)) {
            addNetwork(GroupNetworkRules.modeOf(group));
        }
        if (AgentFeature.SIDECARS.usedBy(group)) {
            classFilters.add(
                    new Filter(MISSING_PROXY, node -> node.attributes().containsKey(Sidecar.PROXY_VERSION), _ -> true));
        }
        group.tasks().forEach(task -> task.vaultBlock().ifPresent(this::add));
        Set<String> networks = new HashSet<>();
        resources.ports().stream()
                .filter(port -> networks.add(port.hostNetwork()))
                .forEach(port -> add(port, job.region()));
        DeviceAllocator devices = resources.devices();
        if (devices != null) {
            devices.filters().forEach(this::add);
        }
    }

    /** The first broken rule among the rules that give the same answer for every node of a computed class. */
    public @Nullable NodeRejectionReason classVeto(Node node) {
        return firstVeto(classFilters, node);
    }

    /** The first broken rule among the rules that read a node's unique attributes. */
    public @Nullable NodeRejectionReason nodeVeto(Node node) {
        return nodeFilters.isEmpty() ? null : firstVeto(nodeFilters, node);
    }

    /** The veto that each rule would give. */
    public Stream<NodeRejectionReason.Filtered> vetoes() {
        return Stream.concat(classFilters.stream(), nodeFilters.stream()).map(Filter::veto);
    }

    public Stream<NodeRejectionReason.Filtered> vetoesOf(Node node) {
        return Stream.concat(classFilters.stream(), nodeFilters.stream())
                .filter(filter -> !filter.admits().test(node))
                .map(Filter::veto);
    }

    public boolean dependsOnClassOnly() {
        return nodeFilters.isEmpty();
    }

    public boolean dependsOnIndex() {
        return group.volumes().values().stream().anyMatch(it -> it.perAlloc() || it.sticky());
    }

    /** The first rule that makes an allocation leave the node that it runs on. */
    public Optional<NodeRejectionReason> migrationVeto(Node node) {
        return Stream.concat(classFilters.stream(), nodeFilters.stream())
                .filter(filter ->
                        !filter.admits().test(node) && !filter.isTransient().test(node))
                .<NodeRejectionReason>map(Filter::veto)
                .findFirst();
    }

    private static @Nullable NodeRejectionReason firstVeto(List<Filter> filters, Node node) {
        for (Filter filter : filters) {
            if (!filter.admits().test(node)) {
                return filter.veto();
            }
        }
        return null;
    }

    private void add(Constraint rule, String region) {
        if (!ConstraintMatcher.operatorOf(rule).distinguishes()) {
            ConstraintMatcher matcher = new ConstraintMatcher(rule, region);
            (matcher.isUnique() ? nodeFilters : classFilters)
                    .add(new Filter(
                            new NodeRejectionReason.Unmatched(rule.toString()), matcher::holds, matcher::awaitsDriver));
        }
    }

    /** The first release's agents advertise no network, and go on running what they ran during an upgrade. */
    private void addNetwork(String mode) {
        classFilters.add(new Filter(
                new NodeRejectionReason.Missing("the CNI plug-ins or configuration of network " + Problems.quote(mode)),
                node -> node.agentRelease().featureVersion() < 2
                        || node.nodeResources().nodeNetworks().stream()
                                .anyMatch(network -> network.mode().equals(mode)),
                _ -> true));
    }

    /** Variables stand in for the default Vault, but not for one that a job names. */
    private void add(Vault vault) {
        if (!vault.clusterOrDefault().equals(Vault.DEFAULT_CLUSTER)) {
            String attribute = Vault.nodeAttribute(vault.cluster());
            classFilters.add(new Filter(
                    new NodeRejectionReason.Missing("the Vault cluster " + Problems.quote(vault.cluster())),
                    node -> node.attributes().containsKey(attribute)));
        }
    }

    /** A running task keeps its device open, even while its agent cannot list it, as after an update of the driver. */
    private void add(DeviceAllocator.DeviceFilter filter) {
        (filter.readsIds() ? nodeFilters : classFilters)
                .add(new Filter(
                        new NodeRejectionReason.Missing("devices: " + filter.request()), filter.admits(), _ -> true));
    }

    /** Only rules out whole classes of nodes early. {@link VolumeChecker} decides who must leave a node. */
    private void add(Volume volume) {
        classFilters.add(new Filter(
                VolumeChecker.MISSING_HOST_VOLUME, node -> node.hostVolumes().containsKey(volume.source()), _ -> true));
        if (volume.writes()) {
            classFilters.add(new Filter(
                    VolumeChecker.readOnly(volume.source()),
                    node -> !isReadOnly(node.hostVolumes().get(volume.source())),
                    _ -> true));
        }
    }

    private void add(Network.Port port, String region) {
        NodeValue network = new NodeValue(port.hostNetwork());
        NodeRejectionReason.Filtered veto = new NodeRejectionReason.Missing(
                "host network \"%s\" for port \"%s\"".formatted(port.hostNetwork(), port.label()));
        (network.isUnique() ? nodeFilters : classFilters)
                .add(new Filter(
                        veto,
                        node -> !PortAllocator.addresses(node, network.on(node, region))
                                .isEmpty()));
    }

    /** An agent skips the fields that it does not know, and would run the job without them. */
    private boolean agentKnows(Node node, Job job) {
        int known = node.agentRelease().featureVersion();
        return known >= FeatureVersions.CURRENT
                || agentVersionSuffices.computeIfAbsent(
                        known,
                        _ -> FeatureVersions.firstUseBeyond(known, job.withTaskGroups(List.of(group)))
                                .isEmpty());
    }

    private boolean pluginsTakeTasks(Node node) {
        return group.tasks().stream().allMatch(task -> {
            Node.Driver driver = node.drivers().get(task.driver());
            DriverSchema schema = driver == null ? null : driver.schema();
            return schema == null
                    || PluginDriverRules.errors(schema, group, task).isEmpty();
        });
    }

    private boolean hasDrivers(Node node) {
        for (Task task : group.tasks()) {
            Node.Driver driver = node.drivers().get(task.driver());
            if (driver == null || !driver.detected() || !driver.healthy()) {
                return false;
            }
        }
        return true;
    }

    private static boolean isReadOnly(Node.@Nullable HostVolume offered) {
        return offered != null && offered.readOnly();
    }
}
