package dev.steppe.scheduler.scheduling.place.feasibility;

import dev.steppe.model.job.Job;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.store.schema.config.NodePool;

/** The nodes in a job's datacenters and pool. */
public final class JobDatacenterAndPoolNodes {
    private final Job job;

    public JobDatacenterAndPoolNodes(Job job) {
        this.job = job;
    }

    public boolean covers(Node node) {
        return inPool(node) && inDatacenters(node);
    }

    public boolean inPool(Node node) {
        return NodePool.holds(job.nodePool(), node);
    }

    public boolean inDatacenters(Node node) {
        for (String pattern : job.datacenters()) {
            if (matches(pattern, node.datacenter())) {
                return true;
            }
        }
        return false;
    }

    /** A {@code *} stands for any text. */
    private static boolean matches(String pattern, String name) {
        if (pattern.indexOf('*') < 0) {
            return pattern.equals(name);
        }
        if (pattern.length() == 1) {
            return true;
        }
        String[] parts = pattern.split("\\*", -1);
        int at = name.startsWith(parts[0]) ? parts[0].length() : -1;
        for (int part = 1; at >= 0 && part < parts.length - 1; part++) {
            int found = name.indexOf(parts[part], at);
            at = found < 0 ? -1 : found + parts[part].length();
        }
        return at >= 0 && name.substring(at).endsWith(parts[parts.length - 1]);
    }
}
