package dev.steppe.scheduler.workload.vault;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Vault;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.TemplateCall;
import dev.steppe.model.protocol.VaultCall;
import dev.steppe.model.protocol.VaultPath;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.job.StatelessJobSpecCheck;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/**
 * Says which variables stand in for a job's secrets where there is no Vault, whether the job may read them, and what needs a
 * real Vault. It parses templates, so it runs outside the writer, on a state that is only advice.
 */
@Component
final class VaultUseCheck implements StatelessJobSpecCheck {
    private final Supplier<ClusterState> newest;
    private final AclResolver acl;

    @Autowired
    VaultUseCheck(StateReplica replica, AclResolver acl) {
        this(replica::state, acl);
    }

    VaultUseCheck(Supplier<ClusterState> newest, AclResolver acl) {
        this.newest = newest;
        this.acl = acl;
    }

    @Override
    public void check(Job job, Problems problems) {
        ClusterState state = newest.get();
        Map<String, Long> nodesByCluster = new HashMap<>();
        problems.each(
                "TaskGroups",
                job.taskGroups(),
                (group, inGroup) -> inGroup.each("Tasks", group.tasks(), (task, here) -> {
                    List<VaultCall> calls = calls(job, group, task);
                    if (task.vault().isEmpty() && calls.isEmpty()) {
                        return;
                    }
                    String cluster =
                            task.vaultBlock().map(Vault::clusterOrDefault).orElse(Vault.DEFAULT_CLUSTER);
                    long withVault = nodesByCluster.computeIfAbsent(cluster, _ -> nodesWith(state, cluster));
                    if (withVault > 0) {
                        checkWithVault(task, cluster, state.nodes().all().size() - withVault, here);
                    } else if (cluster.equals(Vault.DEFAULT_CLUSTER)) {
                        checkWithoutVault(
                                task, calls, acl.ofFutureTask(job, group.name(), task.name(), state), state, here);
                    } else {
                        refuse(
                                state,
                                here.at("Vault").at("Cluster"),
                                "no node knows the Vault cluster %s; name it to agents with --vault-cluster"
                                        .formatted(Problems.quote(cluster)));
                    }
                }));
    }

    private static long nodesWith(ClusterState state, String cluster) {
        String attribute = Vault.nodeAttribute(cluster);
        return state.nodes().all().stream()
                .map(Node::attributes)
                .filter(attributes -> attributes.containsKey(attribute))
                .count();
    }

    private static List<VaultCall> calls(Job job, TaskGroup group, Task task) {
        if (task.templates().isEmpty()) {
            return List.of();
        }
        Map<String, String> env = TemplateCall.knownEnv(job, group, task);
        return task.templates().stream()
                .flatMap(template -> VaultCall.in(template, env).stream())
                .distinct()
                .toList();
    }

    private static void checkWithVault(Task task, String cluster, long nodesWithout, Problems here) {
        if (task.vault().isEmpty()) {
            here.warn("its templates read Vault, and will fail without a token; give the task a vault block");
        } else if (nodesWithout > 0 && cluster.equals(Vault.DEFAULT_CLUSTER)) {
            here.at("Vault")
                    .warn(("%d of the nodes have no --vault-address, and there the task would read variables in Vault's"
                                    + " place; to keep off them, add the constraint ${attr.%s} is_set")
                            .formatted(nodesWithout, Vault.nodeAttribute(cluster)));
        }
    }

    private static void checkWithoutVault(
            Task task,
            List<VaultCall> calls,
            BiPredicate<AclCapability, String> permitted,
            ClusterState state,
            Problems here) {
        if (!task.vault().isEmpty()) {
            here.at("Vault")
                    .warn("no node has --vault-address, so the task gets no VAULT_TOKEN, which needs a real Vault."
                            + " Its templates read the variables under vault/, with the task's own rights");
        }
        for (VaultCall call : calls) {
            VaultPath path = call.path();
            Optional<String> need = call.whyVaultIsNeeded();
            if (need.isPresent()) {
                refuse(
                        state,
                        here,
                        "%s needs a real Vault, since it %s; start agents with --vault-address"
                                .formatted(call, need.get()));
            } else if (path == null) {
                here.warn(call + " has a path that is known only at rendering; it will read variables under vault/");
            } else if (call.function().equals("secrets")) {
                here.warn(describe(call, "list", path.variablePrefix() + "*", AclCapability.LIST_VARIABLES, permitted));
            } else {
                here.warn(describe(call, "read", path.variable(), AclCapability.READ_VARIABLE, permitted)
                        + (call.seemsGenerated() ? ". If Vault should make this secret, it needs a real Vault" : ""));
            }
        }
    }

    private static String describe(
            VaultCall call,
            String verb,
            String variable,
            AclCapability capability,
            BiPredicate<AclCapability, String> permitted) {
        return "%s %ss the variable %s, which the task ".formatted(call, verb, Problems.quote(variable))
                + (permitted.test(capability, variable)
                        ? "may " + verb
                        : "may not %s; allow it in a policy, and bind that with `acl policy apply -job`"
                                .formatted(verb));
    }

    /** Before its first node has joined, a cluster cannot tell whether it will have a Vault. */
    private static void refuse(ClusterState state, Problems here, String message) {
        if (state.nodes().all().isEmpty()) {
            here.warn(message);
        } else {
            here.error(message);
        }
    }
}
