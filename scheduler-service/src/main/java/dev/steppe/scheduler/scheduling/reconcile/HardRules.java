package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.scheduling.place.Placer;
import dev.steppe.scheduler.scheduling.place.Veto;
import dev.steppe.scheduler.state.Allocation;
import dev.steppe.scheduler.state.Tables;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;

/** Asks whether allocations that exist still suit their nodes. It places nothing. */
final class HardRules {
    private final Tables state;
    private final JobKey job;
    private final RandomGenerator random;
    private final Needs needs;
    private final Map<Long, Judge> judges = new HashMap<>();

    HardRules(Tables state, JobKey job, RandomGenerator random, Needs needs) {
        this.state = state;
        this.job = job;
        this.random = random;
        this.needs = needs;
    }

    /** The rule of {@code release} that the allocation breaks where it is. */
    Optional<String> brokenBy(Allocation allocation, long release) {
        boolean nothingChanged = allocation.release() == release
                && state.nodes().require(allocation.nodeId()).modifyIndex() <= allocation.createIndex();
        return nothingChanged ? Optional.empty() : judge(release).brokenBy(allocation);
    }

    /**
     * The rule of its own release that an allocation breaks while it may not be updated. Those on keeping apart do not
     * count, since a sibling of a newer release may rightly have joined it.
     */
    Optional<String> brokenWhileHeldBack(Allocation allocation) {
        return brokenBy(allocation, allocation.release()).filter(rule -> !rule.startsWith("distinct_"));
    }

    /** The nodes of the release's datacenters and pool. */
    List<Node> nodesOf(long release) {
        return judge(release).placer.nodes();
    }

    private Judge judge(long release) {
        return judges.computeIfAbsent(release, _ -> new Judge(state.releases().spec(job, release)));
    }

    private final class Judge {
        private final Job spec;
        private final Placer placer;
        private int leavingSeen;

        Judge(Job spec) {
            this.spec = spec;
            this.placer = new Placer(state, spec, random);
        }

        Optional<String> brokenBy(Allocation allocation) {
            while (leavingSeen < needs.leaving().size()) {
                placer.release(needs.leaving().get(leavingSeen++));
            }
            Optional<Veto> veto =
                    placer.objectionTo(spec.group(allocation.group()).orElseThrow(), allocation);
            // Of those that may not share a host or a property, one can stay once the others have left.
            veto.ifPresent(_ -> placer.release(allocation));
            return veto.map(Veto::reason);
        }
    }
}
