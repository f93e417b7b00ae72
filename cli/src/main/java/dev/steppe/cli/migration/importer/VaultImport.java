package dev.steppe.cli.migration.importer;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Vault;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.VaultCall;
import dev.steppe.model.protocol.VaultPath;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Copies the key-value secrets that templates read into the variables that stand in for them, in each job's namespace. A task
 * is granted only what it names and its policies in Vault let it read: whoever could submit a job could name any path.
 */
final class VaultImport {
    private record Secret(VaultStores.Mount mount, String apiPath) {}

    private final VaultStores vault;
    private final ImportRun run;
    private final Map<ImportKey, Secret> secrets = new LinkedHashMap<>();

    VaultImport(VaultStores vault, ImportRun run) {
        this.vault = vault;
        this.run = run;
    }

    void copy(List<SourceTask> tasks, boolean grant) {
        List<TaskReads> reads = new ArrayList<>();
        int done = 0;
        for (SourceTask task : tasks) {
            run.read("the secrets of " + task, () -> readsOf(task)).ifPresent(reads::add);
            run.progress("Tasks' secrets", ++done, tasks.size());
        }
        run.copy(
                vault.address(),
                "Secrets",
                secrets.entrySet().stream()
                        .map(it -> NomadImport.variable(it.getKey(), () -> items(it.getKey(), it.getValue())))
                        .toList());
        if (grant) {
            run.copy(
                    vault.address(),
                    "Grants of secrets",
                    reads.stream()
                            .filter(it -> !it.granted.isEmpty())
                            .map(it -> it.task.grant(
                                    "vault", "The secrets that the task's templates read in Vault", it.rules()))
                            .toList());
        } else if (!secrets.isEmpty()) {
            run.report.note("Vault's secrets", "ACLs are off in Steppe, so anyone who reaches it can read them");
        }
    }

    private TaskReads readsOf(SourceTask task) {
        Vault block = task.vault().orElse(null);
        if (block == null) {
            if (!task.secrets().isEmpty()) {
                throw new SourceObject.LeftOutException("it has no vault block, so it could read none on Nomad");
            }
            return new TaskReads(task, (_, _) -> false);
        } else if (!block.namespace().isEmpty() || !block.clusterOrDefault().equals(Vault.DEFAULT_CLUSTER)) {
            throw new SourceObject.LeftOutException("they are in a Vault namespace or cluster of their own");
        } else if (task.hasTemplateFile()) {
            run.report.leaveOut("some secrets of " + task, "a template comes from a file, which only its node has");
        } else if (task.secrets().isEmpty()) {
            throw new SourceObject.LeftOutException(
                    "no template names any; if the task uses VAULT_TOKEN, it needs a real Vault");
        }
        if (block.policies().isEmpty()) {
            run.report.note(
                    task, "it has a role in Vault and no policies, so it gets what its templates name, unchecked");
        }
        TaskReads reads = new TaskReads(
                task, block.policies().isEmpty() ? (_, _) -> true : vault.policy(block.policies())::allows);
        task.secrets().forEach(call -> run.read(call + " in " + task, () -> reads.follow(call)));
        return reads;
    }

    /** What one task reads. */
    private final class TaskReads {
        final SourceTask task;
        final BiPredicate<String, String> allowed;
        /** The capabilities for each path of a policy. */
        final Map<String, String> granted = new TreeMap<>();

        TaskReads(SourceTask task, BiPredicate<String, String> allowed) {
            this.task = task;
            this.allowed = allowed;
        }

        boolean follow(VaultCall call) {
            VaultPath path = call.path();
            Optional<String> need = call.whyVaultIsNeeded();
            if (need.isPresent()) {
                throw new SourceObject.LeftOutException("it " + need.get() + ", so it needs a real Vault");
            } else if (path == null) {
                throw new SourceObject.LeftOutException(
                        "its path is known only at rendering. Unless it is in a folder that the task lists,"
                                + " put the secret in a variable under vault/, and bind a policy to the job");
            }
            VaultStores.Mount mount = vault.storeOf(path.path());
            if (call.function().equals("secrets")) {
                list(mount, path);
            } else if (!mount.versioned() && path.namesData()) {
                throw new SourceObject.LeftOutException(
                        "Steppe would take its step \"data\" for version 2 of the store; rename it");
            } else {
                read(path.variable(), new Secret(mount, mount.apiPath("data", path.path())));
            }
            return true;
        }

        /** A listed name must be a variable, so each secret that the task may read is copied, as it may go on to read it. */
        private void list(VaultStores.Mount mount, VaultPath path) {
            String folder = mount.apiPath("metadata", path.path() + "/");
            require("list", folder, path.variablePrefix());
            granted.put(path.variablePrefix() + "*", "\"list\"");
            for (String name : vault.names(folder)) {
                String child = mount.child(folder, name);
                run.read("secret " + Problems.quote(child) + " in " + task, () -> {
                    if (name.endsWith("/")) {
                        throw new SourceObject.LeftOutException("it is a folder in one that the task lists");
                    }
                    return read(VaultPath.parse(child).variable(), new Secret(mount, child));
                });
            }
        }

        private boolean read(String variable, Secret secret) {
            require("read", secret.apiPath(), variable);
            Secret known = secrets.putIfAbsent(
                    new ImportKey(ImportKind.VARIABLE, task.job().namespace(), variable), secret);
            if (known != null && !known.equals(secret)) {
                throw new SourceObject.LeftOutException(
                        "its variable would also stand for " + Problems.quote(known.apiPath()));
            }
            granted.put(variable, "\"read\", \"list\"");
            return true;
        }

        private void require(String capability, String apiPath, String variable) {
            if (Stream.of(apiPath.split("/", -1)).anyMatch(step -> step.equals("..") || step.equals("."))) {
                throw new SourceObject.LeftOutException("its path has a step of dots");
            } else if (!allowed.test(capability, apiPath)) {
                throw new SourceObject.LeftOutException(
                        "the task's policies in Vault do not let it " + capability + " that");
            } else if (variable.contains("*")) {
                throw new SourceObject.LeftOutException(
                        "its path has a star, which in a policy would grant others too");
            }
        }

        String rules() {
            return granted.entrySet().stream()
                    .map(it -> "    path %s { capabilities = [%s] }\n"
                            .formatted(SourceTask.quoted(it.getKey()), it.getValue()))
                    .collect(Collectors.joining(
                            "",
                            "namespace %s {\n  variables {\n"
                                    .formatted(SourceTask.quoted(task.job().namespace())),
                            "  }\n}\n"));
        }
    }

    private JsonNode items(ImportKey key, Secret secret) {
        ObjectNode items = Json.object();
        for (Map.Entry<String, JsonNode> item :
                vault.items(secret.mount(), secret.apiPath()).properties()) {
            JsonNode value = item.getValue();
            items.put(item.getKey(), value.isString() ? value.stringValue() : value.toString());
            if (!value.isString()) {
                run.report.note(
                        key,
                        "a variable holds only text, so its item %s is now JSON text; a template that looks into it, or tests it, needs parseJSON"
                                .formatted(Problems.quote(item.getKey())));
            }
        }
        return items;
    }
}
