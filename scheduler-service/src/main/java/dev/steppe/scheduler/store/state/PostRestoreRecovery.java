package dev.steppe.scheduler.store.state;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.scheduler.store.schema.node.NodeCredentialTable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The time after the state was restored or lost, in which tasks may be running that the state does not show. No
 * evaluation is handed out until every node has reported or gone down, since any of them may hold a slot that looks
 * vacant.
 */
public final class PostRestoreRecovery {
    /** An agent that has lost its schedulers tries again every second, so this is time enough for all to come. */
    public static final Duration UNLISTED_NODE_GRACE = Duration.ofSeconds(15);

    private PostRestoreRecovery() {}

    /** @param allListed whether the state lists every node that can have tasks */
    public static void begin(Transaction tx, boolean allListed) {
        if (tx.featureVersion() < 2) {
            return; // The waits cannot be stored yet.
        }
        Instant othersDueBy = allListed ? null : tx.now().plus(UNLISTED_NODE_GRACE);
        for (NodeCredentialTable.NodeCredentialRow credential :
                tx.nodeCredentials().rows().all()) {
            if (!credential.passive()) {
                tx.put(credential.waiting(isReady(tx, credential), othersDueBy));
            }
        }
    }

    /** The jobs that the state lacks, though their tasks still run. */
    public static Stream<JobKey> lostJobs(StateTableReadAccess state) {
        return state.allocations().jobsWithStrays().stream()
                .filter(job -> state.jobs().stored(job).isEmpty());
    }

    /**
     * What is still waited for, in words for an operator.
     *
     * @param withNodeNames whether the reader may know the names of nodes
     */
    public static Optional<String> describe(StateTableReadAccess state, boolean withNodeNames) {
        if (!state.nodeCredentials().recovering()) {
            return Optional.empty();
        }
        List<String> names = state.nodeCredentials().inRecovery().stream()
                .filter(NodeCredentialTable.NodeCredentialRow::awaited)
                .map(credential -> state.nodes().require(credential.nodeId()).name())
                .sorted()
                .toList();
        String nameList =
                withNodeNames ? " (" + String.join(", ", names.subList(0, Math.min(5, names.size()))) + ")" : "";
        String condition = names.isEmpty()
                ? "agents have had %d s to report what they run".formatted(UNLISTED_NODE_GRACE.toSeconds())
                : "%d nodes%s have reported what they run, or are down or purged".formatted(names.size(), nameList);
        return Optional.of("the cluster's state was restored or lost, so nothing is scheduled until " + condition);
    }

    /** The row with its waits cleared if the node is no longer ready or the deadline has passed. */
    public static NodeCredentialTable.NodeCredentialRow withExpiredWaitsCleared(
            StateTableReadAccess state, NodeCredentialTable.NodeCredentialRow credential, Instant now) {
        Instant due = credential.othersDueBy();
        return credential.waiting(
                credential.awaited() && isReady(state, credential), due != null && now.isBefore(due) ? due : null);
    }

    private static boolean isReady(StateTableReadAccess state, NodeCredentialTable.NodeCredentialRow credential) {
        return state.nodes()
                .find(credential.nodeId())
                .filter(node -> node.status() == NodeStatus.READY)
                .isPresent();
    }
}
