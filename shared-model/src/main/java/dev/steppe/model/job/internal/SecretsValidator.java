package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.job.SecretChangeMode;
import dev.steppe.model.job.Signals;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Vault;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rules for the blocks that give a task its tokens: {@code identity}, {@code vault} and {@code consul}. */
final class SecretsValidator {
    private static final int MAX_IDENTITIES = 16;
    private static final Pattern NAME = Pattern.compile("[\\w-]{1,128}");

    private static final String VAULT_NAME = "[!-~]{0,256}";
    private static final String VAULT_NAME_RULE = "must be at most 256 ASCII characters, with no spaces";

    private SecretsValidator() {}

    static void check(Task task, Problems here) {
        Task.Identity identity = task.identity();
        if (identity != null) {
            here.at("Identity")
                    .require(isDefault(identity), "Name", "must be left out; named identities go in Identities");
            checkIdentity(identity, here.at("Identity"));
        }
        here.require(
                task.identities().size() <= MAX_IDENTITIES, "Identities", "a task can have at most " + MAX_IDENTITIES);
        Set<String> names = new HashSet<>();
        here.each("Identities", task.identities(), (named, at) -> {
            at.require(
                    NAME.matcher(named.name()).matches() && !isDefault(named) && names.add(named.name()),
                    "Name",
                    "needs a name of its own, other than \"default\", of at most 128 letters, digits, dashes and underscores");
            checkIdentity(named, at);
        });
        if (!task.vault().isEmpty()) {
            Vault vault = JsonInput.read(Json.MAPPER.valueToTree(task.vault()), Vault.class, here.at("Vault"));
            checkSignal(vault.changeMode(), vault.changeSignal(), here.at("Vault"));
            checkVault(vault, here.at("Vault"));
        }
        TaskGroup.Consul consul = task.consul();
        if (consul != null) {
            here.at("Consul").warn("Consul tokens are not issued, so the task gets no CONSUL_TOKEN");
            checkConsul(consul, here.at("Consul"));
        }
    }

    private static void checkVault(Vault vault, Problems here) {
        here.ignoredIf(
                !vault.policies().isEmpty(),
                "Policies",
                "the task logs in with its identity, and its role in Vault decides its policies");
        here.require(
                NAME.matcher(vault.clusterOrDefault()).matches(),
                "Cluster",
                "must be at most 128 letters, digits, dashes and underscores");
        here.require(vault.role().matches(VAULT_NAME), "Role", VAULT_NAME_RULE);
        here.require(vault.namespace().matches(VAULT_NAME), "Namespace", VAULT_NAME_RULE);
    }

    static void checkConsul(TaskGroup.Consul consul, Problems here) {
        warnUnlessDefault(consul.namespace(), here.at("Namespace"));
        warnUnlessDefault(consul.cluster(), here.at("Cluster"));
        warnUnlessDefault(consul.partition(), here.at("Partition"));
    }

    /** For a field that picks one of Consul's namespaces, clusters or partitions. */
    static void warnUnlessDefault(String name, Problems here) {
        if (!name.isEmpty() && !name.equals("default")) {
            here.warn("has no effect: there is one catalogue, and a service is in its job's namespace");
        }
    }

    private static void checkIdentity(Task.Identity identity, Problems here) {
        here.requireNotNegative("TTL", identity.ttl());
        checkSignal(identity.changeMode(), identity.changeSignal(), here);
        if (!identity.equals(new Task.Identity(false, false))) {
            here.warn("workload identity tokens are not issued, so the task gets no NOMAD_TOKEN");
        }
    }

    private static boolean isDefault(Task.Identity identity) {
        return identity.name().isEmpty() || identity.name().equals("default");
    }

    private static void checkSignal(@Nullable SecretChangeMode mode, String signal, Problems here) {
        if (mode == SecretChangeMode.SIGNAL) {
            Signals.check(signal, here.at("ChangeSignal"));
        }
    }
}
