package dev.steppe.model.job.internal;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.job.SecretChangeMode;
import dev.steppe.model.job.Signals;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Vault;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rules for the blocks that give a task its tokens: {@code identity}, {@code vault} and {@code consul}. */
final class SecretsValidator {
    private static final int MAX_IDENTITIES = 16;
    private static final int MAX_AUDIENCES = 16;
    private static final int MAX_AUDIENCE_LENGTH = 512;
    private static final Duration MIN_TTL = Duration.ofSeconds(2);
    private static final Pattern NAME = Pattern.compile("[\\w-]{1,128}");

    private static final String VAULT_NAME = "[!-~]{0,256}";
    private static final String VAULT_NAME_RULE = "must be at most 256 ASCII characters, with no spaces";

    private SecretsValidator() {}

    static void check(Task task, Problems here) {
        Task.Identity identity = task.identity();
        if (identity != null) {
            here.at("Identity")
                    .require(isDefault(identity), "Name", "must be left out; named identities go in Identities");
            checkIdentity(task, identity, here.at("Identity"));
        }
        here.require(
                task.identities().size() <= MAX_IDENTITIES, "Identities", "a task can have at most " + MAX_IDENTITIES);
        Set<String> names = new HashSet<>();
        here.each("Identities", task.identities(), (named, at) -> {
            at.require(
                    NAME.matcher(named.name()).matches() && !isDefault(named) && names.add(named.name()),
                    "Name",
                    "needs a name of its own, other than \"default\", of at most 128 letters, digits, dashes and underscores");
            checkIdentity(task, named, at);
        });
        if (!task.vault().isEmpty()) {
            Vault vault = JsonInput.read(Json.MAPPER.valueToTree(task.vault()), Vault.class, here.at("Vault"));
            checkSignal(vault.changeMode(), vault.changeSignal(), here.at("Vault"));
            checkVault(vault, here.at("Vault"));
        }
        TaskGroup.Consul consul = task.consul();
        if (consul != null) {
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

    private static void checkIdentity(Task task, Task.Identity identity, Problems here) {
        here.requireNotNegative("TTL", identity.ttl());
        checkSignal(identity.changeMode(), identity.changeSignal(), here);
        Duration ttl = requireNonNullElse(identity.ttl(), Duration.ZERO);
        here.require(
                !ttl.isPositive() || ttl.compareTo(MIN_TTL) >= 0,
                "TTL",
                "must be at least " + Durations.format(MIN_TTL));
        here.require(
                identity.audience().size() <= MAX_AUDIENCES
                        && identity.audience().stream()
                                .allMatch(it -> !it.isBlank() && it.length() <= MAX_AUDIENCE_LENGTH),
                "Audience",
                "can have at most %d entries, each of 1 to %d characters"
                        .formatted(MAX_AUDIENCES, MAX_AUDIENCE_LENGTH));
        if (!identity.filepath().isEmpty()) {
            here.require(identity.file(), "Filepath", "needs file = true");
            TemplateArtifactPayloadValidator.checkInside(task, identity.filepath(), here.at("Filepath"));
        }
        boolean notifies = identity.changeMode() != null && identity.changeMode() != SecretChangeMode.NOOP;
        if (!identity.env() && !identity.file()) {
            if (!identity.equals(new Task.Identity(false, false))
                    && !identity.name().startsWith("vault_")) {
                here.warn("has no effect: the task gets the token only with env or file");
            }
            return;
        }
        if (!isDefault(identity) && identity.audience().isEmpty()) {
            here.at("Audience").warn("is empty, so Steppe's API and most verifiers will refuse the token");
        }
        if (ttl.isZero() && notifies) {
            here.at("ChangeMode").warn("seldom applies: without a ttl, the token is replaced only if its key is lost");
        }
        if (ttl.isPositive() && !identity.file() && identity.changeMode() != SecretChangeMode.RESTART) {
            here.at("Env")
                    .warn(
                            "cannot change while the task runs, so the token will expire; add file = true, or change_mode = \"restart\"");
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
