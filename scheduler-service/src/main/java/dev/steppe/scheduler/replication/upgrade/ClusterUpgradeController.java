package dev.steppe.scheduler.replication.upgrade;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Ids;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Shows each member's release, and raises the cluster's feature version. */
@RestController
final class ClusterUpgradeController {
    private static final String ROUTE = "/v1/steppe/cluster/upgrade";
    private static final int NAMED_IN_REFUSAL = 5;

    /**
     * @param latestFeatureVersion what a raise would bring the cluster to
     * @param ready whether no member holds up a raise
     */
    record UpgradeStatus(int featureVersion, int latestFeatureVersion, boolean ready, List<ClusterMember> members) {}

    private final StateReplica replica;
    private final FeatureVersionRaiser raiser;
    private final RecentGateways gateways;

    ClusterUpgradeController(StateReplica replica, FeatureVersionRaiser raiser, RecentGateways gateways) {
        this.replica = replica;
        this.raiser = raiser;
        this.gateways = gateways;
    }

    @GetMapping(ROUTE)
    UpgradeStatus status(ApiRequest query) {
        ClusterState state = replica.state();
        boolean withNodeNames = query.rights().has(AclCapability.READ_NODES);
        List<ClusterMember> members = new ArrayList<>(raiser.schedulers());
        members.addAll(gateways.members());
        state.nodes().all().stream()
                .map(node -> ClusterMember.of(
                        ServiceRole.AGENT,
                        withNodeNames ? node.name() : Ids.shorten(node.id()),
                        node.agentRelease(),
                        node.status() == NodeStatus.READY))
                .sorted(Comparator.comparing(ClusterMember::name))
                .forEach(members::add);
        query.setWriteIndex(state.index());
        return new UpgradeStatus(
                state.featureVersion(),
                FeatureVersions.CURRENT,
                members.stream().noneMatch(ClusterMember::holdsUpRaise),
                members);
    }

    @RequestMapping(
            path = ROUTE,
            method = {POST, PUT})
    UpgradeStatus raise(ApiRequest query) {
        boolean force = query.flag("force");
        UpgradeStatus before = status(query);
        if (before.featureVersion() < before.latestFeatureVersion()) {
            refuseIfAny(before, ClusterMember::wouldBeLockedOut, "upgrade or stop them first");
            if (!force) {
                refuseIfAny(
                        before,
                        ClusterMember::holdsUpRaise,
                        "upgrade them, or add -force: an older scheduler can then no longer start, and an older agent gets no job that uses a new feature");
            }
            raiser.raise();
        }
        return status(query);
    }

    private static void refuseIfAny(UpgradeStatus status, Predicate<ClusterMember> inTheWay, String fix) {
        List<String> names = status.members().stream()
                .filter(inTheWay)
                .map(member -> member.role() + " " + member.name() + (member.up() ? "" : " (down)"))
                .toList();
        if (!names.isEmpty()) {
            int named = Math.min(names.size(), NAMED_IN_REFUSAL);
            throw Refusal.conflict("the feature version stays at %d, since these run an older release: %s%s; %s"
                    .formatted(
                            status.featureVersion(),
                            String.join(", ", names.subList(0, named)),
                            named < names.size() ? " and " + (names.size() - named) + " more" : "",
                            fix));
        }
    }
}
