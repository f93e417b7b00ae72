package dev.steppe.scheduler.fleet.agent;

import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.model.protocol.NodeRegistration.Inventory;
import dev.steppe.model.protocol.NodeRegistration.Purpose;
import dev.steppe.scheduler.api.InternalRouteRoleGuard;
import dev.steppe.scheduler.fleet.agent.AdoptAllocationsCommand.MissingReportMeaning;
import dev.steppe.scheduler.fleet.node.ImplicitNodePoolCreator;
import dev.steppe.scheduler.fleet.node.NodeAvailabilityEvents;
import dev.steppe.scheduler.fleet.node.NodeUpdateAndEvaluationWriter;
import dev.steppe.scheduler.fleet.node.SetNodeStatusCommand;
import dev.steppe.scheduler.fleet.volume.claim.ClaimTransitions;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import dev.steppe.scheduler.store.state.PostRestoreRecovery;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Adds a node or updates its fingerprint, and adopts the allocations that its agent holds. Operators' settings, such as
 * a drain, are kept. Only this command makes a down or disconnected node ready again, so no evaluation sees the node
 * ready without its agent's reports.
 *
 * @param passive the node takes placements, but runs nothing and never expires. No route can ask for that.
 */
public record RegisterNodeCommand(NodeRegistration registration, boolean passive) implements Command<Node> {
    private static final int MAX_ID_LENGTH = 64;

    public RegisterNodeCommand(NodeRegistration registration) {
        this(registration, false);
    }

    @Override
    public Node decide(Transaction tx) {
        validate(registration.node());
        Node reported = withStorableSchemas(registration.node(), tx);
        if (tx.featureVersion() < 2) {
            // An agent remembers the highest version that it has seen, but a restore can lower the cluster's.
            reported = reported.withNodeResources(reported.nodeResources().withDevices(List.of()))
                    .withCsiPlugins(List.of());
        }
        authenticate(tx, reported.id());
        ImplicitNodePoolCreator.ensure(tx, reported.nodePool());
        Node known = tx.nodes().find(reported.id()).orElse(null);
        boolean stateLost = revealsStateLoss(tx, known);
        adoption(reported.id()).decide(tx);
        Node node = known == null
                ? newNode(reported, tx.now())
                : SetNodeStatusCommand.withStatus(withNewFingerprint(reported, known), NodeStatus.READY, tx.now());
        node = NodeAvailabilityEvents.withEventIfChanged(known, node, tx.now());
        node = known == null ? node : NodeAvailabilityEvents.withDriverEvents(known, node, tx.now());
        node = known == null ? node : NodeAvailabilityEvents.withDeviceEvents(known, node, tx.now());
        if (!node.equals(known)) {
            NodeUpdateAndEvaluationWriter.put(tx, node);
        }
        Inventory inventory = registration.inventory();
        if (inventory != null) {
            ClaimTransitions.reconcile(tx, node.id(), inventory);
        }
        if (stateLost) {
            PostRestoreRecovery.begin(tx, false);
        }
        NodeCredentialTable.NodeCredentialRow credential =
                tx.nodeCredentials().find(node.id()).orElseThrow();
        boolean moreToCome = purpose() == Purpose.REJOIN_PAGE && tx.featureVersion() >= 2;
        if (credential.awaited() != moreToCome) {
            tx.put(credential.waiting(moreToCome, credential.othersDueBy()));
        }
        return tx.nodes().require(node.id());
    }

    private void validate(@Nullable Node node) {
        if (node == null || node.nodeResources() == null || node.reservedResources() == null) {
            throw Refusal.invalid("a registration needs a node with its resources");
        }
        Problems problems = new Problems();
        boolean plainId = node.id().chars().allMatch(it -> it == '-' || (it < 128 && Character.isLetterOrDigit(it)));
        problems.require(
                plainId && !node.id().isEmpty() && node.id().length() <= MAX_ID_LENGTH, "ID", "must be a UUID");
        problems.require(!node.name().isEmpty(), "Name", "is missing");
        problems.require(!node.datacenter().isEmpty(), "Datacenter", "is missing");
        problems.require(!registration.secret().isEmpty(), "Secret", "is missing");
        validateDevices(node.nodeResources().devices(), problems.at("NodeResources"));
        problems.require(
                node.drivers().values().stream()
                                .filter(it -> it.schema() != null)
                                .count()
                        <= DriverSchema.MAX_PER_NODE,
                "Drivers",
                "a node can have at most " + DriverSchema.MAX_PER_NODE + " plug-ins");
        node.drivers().forEach((name, driver) -> {
            if (driver.schema() != null) {
                driver.schema().check(name, problems.at("Drivers").at(name));
            }
        });
        problems.require(
                node.csiPlugins().size() <= Limits.PLUGINS_PER_NODE,
                "CSIPlugins",
                "a node can have at most " + Limits.PLUGINS_PER_NODE);
        problems.refuseIfAny("invalid node");
    }

    /** No node has a say in what a built-in driver is. An agent registers again when the feature version rises. */
    private static Node withStorableSchemas(Node node, Transaction tx) {
        Map<String, Node.Driver> drivers = new TreeMap<>(node.drivers());
        drivers.replaceAll((name, driver) ->
                DriverSchema.isBuiltIn(name) || tx.featureVersion() < 2 ? driver.withSchema(null) : driver);
        return drivers.equals(node.drivers()) ? node : node.withDrivers(drivers);
    }

    private static void validateDevices(List<DeviceGroup> devices, Problems here) {
        Set<String> names = new HashSet<>();
        here.each(
                "Devices",
                devices,
                (group, at) -> at.each("Instances", group.instances(), (instance, it) -> {
                    it.require(names.add(group.resourceName(instance)), "ID", "is listed twice");
                    it.requireRange("Shares", instance.shares(), 1, Limits.SHARES_PER_DEVICE);
                }));
        here.require(
                Math.max(names.size(), devices.size()) <= Limits.DEVICES_PER_NODE,
                "Devices",
                "a node can have at most " + Limits.DEVICES_PER_NODE);
    }

    /**
     * Stores a new node's secret, or checks a known node's. The join token alone must not let an agent impersonate
     * another node.
     */
    private void authenticate(Transaction tx, String id) {
        String hash = InternalRouteRoleGuard.hash(registration.secret());
        Optional<NodeCredentialTable.NodeCredentialRow> credential =
                tx.nodeCredentials().find(id);
        if (credential.isEmpty()) {
            tx.put(new NodeCredentialTable.NodeCredentialRow(id, hash, passive, tx.index()));
        } else if (!Secrets.equal(hash, credential.get().secretHash())) {
            throw Refusal.forbidden("Permission denied: node " + id
                    + " is registered with another secret; purge it, or clear the agent's data directory");
        }
    }

    private static Node newNode(Node reported, Instant now) {
        Node blank = Node.of(reported.id(), reported.name(), reported.datacenter(), reported.nodeResources());
        return withNewFingerprint(reported, blank.withStatusChangedAt(now).noting("Cluster", "Node registered", now));
    }

    private static Node withNewFingerprint(Node reported, Node known) {
        return reported.with()
                .status(known.status())
                .statusDescription(known.statusDescription())
                .statusChangedAt(known.statusChangedAt())
                .schedulingEligibility(known.schedulingEligibility())
                .drainStrategy(known.drainStrategy())
                .lastDrain(known.lastDrain())
                .events(known.events())
                .createIndex(known.createIndex())
                .modifyIndex(known.modifyIndex())
                .build();
    }

    /**
     * Whether this registration shows that the state was lost or rolled back without a restore. The first agent to
     * rejoin reveals it.
     */
    private boolean revealsStateLoss(Transaction tx, @Nullable Node known) {
        return purpose() != Purpose.JOIN
                && !tx.nodeCredentials().recovering()
                && (known == null ? tx.nodes().all().isEmpty() : known.status() == NodeStatus.READY);
    }

    private Purpose purpose() {
        Inventory inventory = registration.inventory();
        return inventory == null ? Purpose.JOIN : inventory.purpose();
    }

    private AdoptAllocationsCommand adoption(String nodeId) {
        Inventory inventory = registration.inventory();
        if (inventory == null) {
            return new AdoptAllocationsCommand(
                    nodeId, registration.running(), Map.of(), MissingReportMeaning.INCONCLUSIVE);
        }
        inventory.reports().forEach(ApplyAllocationReportsCommand::validate);
        MissingReportMeaning absence = switch (inventory.purpose()) {
            case JOIN -> MissingReportMeaning.NOT_PULLED;
            case REJOIN_PAGE -> MissingReportMeaning.INCONCLUSIVE;
            case REJOIN -> MissingReportMeaning.GONE;
        };
        return new AdoptAllocationsCommand(nodeId, registration.running(), inventory.reports(), absence);
    }
}
