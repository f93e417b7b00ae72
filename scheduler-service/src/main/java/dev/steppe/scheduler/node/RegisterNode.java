package dev.steppe.scheduler.node;

import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.evaluation.PlacementMetrics;
import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.Assignment;
import dev.steppe.model.protocol.NodeRegistration;
import dev.steppe.scheduler.api.RoleGuard;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.NodeKeys;
import dev.steppe.scheduler.state.NodePools;
import dev.steppe.scheduler.state.Release;
import dev.steppe.scheduler.state.Transaction;
import dev.steppe.scheduler.writer.Command;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Adds a node or takes in its new fingerprint. What operators decided about it stays. */
public record RegisterNode(NodeRegistration registration) implements Command<Node> {
    private static final int LONGEST_ID = 64;

    @Override
    public Node decide(Transaction tx) {
        Node reported = registration.node();
        validate(reported);
        admit(tx, reported.id());
        NodePools.ensure(tx, reported.nodePool());
        registration.running().forEach(assignment -> adopt(tx, assignment));

        Node known = tx.nodes().find(reported.id()).orElse(null);
        Node node = known == null
                ? joined(reported, tx.now())
                : SetNodeStatus.changed(refreshed(reported, known), NodeStatus.READY, tx.now());
        if (!node.equals(known)) {
            NodeChanges.put(tx, node);
        }
        return tx.nodes().require(node.id());
    }

    private void validate(@Nullable Node node) {
        if (node == null || node.nodeResources() == null || node.reservedResources() == null) {
            throw Refusal.invalid("a registration needs a node with its resources");
        }
        Problems problems = new Problems();
        boolean plainId = node.id().chars().allMatch(it -> it == '-' || (it < 128 && Character.isLetterOrDigit(it)));
        problems.require(plainId && !node.id().isEmpty() && node.id().length() <= LONGEST_ID, "ID", "must be a UUID");
        problems.require(!node.name().isEmpty(), "Name", "is missing");
        problems.require(!node.datacenter().isEmpty(), "Datacenter", "is missing");
        problems.require(!registration.secret().isEmpty(), "Secret", "is missing");
        problems.refuseIfAny("invalid node");
    }

    /** The join token lets an agent in, but not into the place of another. */
    private void admit(Transaction tx, String id) {
        String hash = RoleGuard.hash(registration.secret());
        Optional<NodeKeys.Row> key = tx.nodeKeys().find(id);
        if (key.isEmpty()) {
            tx.put(new NodeKeys.Row(id, hash, registration.passive(), tx.index()));
        } else if (!Secrets.equal(hash, key.get().secretHash())) {
            throw Refusal.forbidden("Permission denied: node " + id
                    + " is registered with another secret; purge it, or clear the agent's data directory");
        }
    }

    private static Node joined(Node reported, Instant now) {
        Node blank = Node.of(reported.id(), reported.name(), reported.datacenter(), reported.nodeResources());
        return refreshed(reported, blank.withStatusChangedAt(now).noting("Cluster", "Node registered", now));
    }

    private static Node refreshed(Node reported, Node known) {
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

    /** What runs but is unknown here was placed in a history that a restore has cut off. It must not be stopped for that. */
    private void adopt(Transaction tx, Assignment running) {
        if (tx.allocations().find(running.id()).isPresent()) {
            return;
        }
        // Its spec gets a number that no real release has, and one for each group, as an agent knows only its own.
        Job job = running.job();
        long release = -1;
        while (tx.releases().exists(job.key(), release)
                && !tx.releases().spec(job.key(), release).equals(job.spec())) {
            release--;
        }
        tx.put(new Release(release, job.spec()));
        Allocation stray = Allocation.placed(
                running.id(),
                job,
                release,
                running.group().name(),
                running.index(),
                registration.node().id(),
                "",
                running.grant(),
                PlacementMetrics.NONE);
        tx.put(stray.withStray(true)
                .withDesiredDescription("found running after a restore; stop it when it is no longer needed")
                .withReport(AllocationReport.NONE.withStatus(ClientStatus.RUNNING)));
    }
}
