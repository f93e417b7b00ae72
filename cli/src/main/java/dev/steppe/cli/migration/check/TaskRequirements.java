package dev.steppe.cli.migration.check;

import static dev.steppe.model.Problems.quote;

import dev.steppe.cli.migration.check.Finding.Kind;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.driver.ContainerPermission;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.internal.driver.PodmanConfigTranslator;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Template;
import dev.steppe.model.job.Vault;
import dev.steppe.model.protocol.TemplateCall;
import dev.steppe.model.protocol.VaultCall;
import dev.steppe.model.protocol.VaultPath;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What a task needs its node to allow, and what its templates wait for. */
record TaskRequirements(Job job, TaskGroup group, Task task, Requirements needs) {
    /** A list that is given takes the place of the agent's default, so these are repeated in it. */
    private static final List<String> DEFAULT_RUNTIMES = List.of("runc", "nvidia");

    private static final String DEFAULT_EXEC_CAPABILITY = "net_bind_service";

    void add(Problems here) {
        switch (task.driver()) {
            case "raw_exec" -> needs.agentSetting(here.at("Driver"), "--raw-exec", "", "");
            case "exec", "java" -> addSandbox(here);
            case "docker", "podman" -> addContainer(here);
            default -> {}
        }
        here.at("Resources").each("Devices", task.resources().deviceRequests(), (device, at) -> {
            String name = device.name();
            needs.add(
                    at,
                    Kind.NODE,
                    name,
                    "offer the device %s on a node; agents find NVIDIA's and those of CDI files, and take others with --device"
                            .formatted(quote(name)));
        });
        addSecrets(here);
    }

    private void addSandbox(Problems here) {
        DockerTaskConfig config = new DockerTaskConfig(task.config());
        if (Set.of("root", "0").contains(task.user())) {
            needs.agentSetting(here.at("User"), "--exec-privileged", "", ", to run as root");
        }
        Stream.of("pid_mode", "ipc_mode")
                .filter(key -> config.text(key).equals("host"))
                .forEach(key -> needs.agentSetting(here.at("Config").at(key), "--exec-privileged", "", ", for " + key));
        ContainerPermission.capabilityNames(config.texts("cap_add")).stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .filter(name -> !name.equals(DEFAULT_EXEC_CAPABILITY))
                .forEach(name -> needs.agentSetting(
                        here.at("Config").at("cap_add"),
                        "--exec-capabilities",
                        DEFAULT_EXEC_CAPABILITY + "," + name,
                        ""));
    }

    private void addContainer(Problems here) {
        boolean podman = task.driver().equals("podman");
        try {
            DockerTaskConfig config =
                    new DockerTaskConfig(podman ? PodmanConfigTranslator.translate(task.config(), "") : task.config());
            Stream.of(
                            ContainerPermission.neededBy(config),
                            ContainerPermission.neededByMounts(config),
                            podman ? ContainerPermission.neededOnPodman(config) : List.<ContainerPermission>of())
                    .flatMap(List::stream)
                    .forEach(needed -> addPermission(needed, here.at("Config").at(needed.key())));
            if (!config.text("socket").matches("|default")) {
                needs.agentSetting(
                        here.at("Config").at("socket"), "--podman-socket", config.text("socket") + "=unix://PATH", "");
            }
        } catch (DockerTaskConfig.InvalidConfigException e) {
            needs.add(
                    here.at("Config"),
                    Kind.WARNING,
                    task.name(),
                    "what the task needs of its node cannot be told: " + e.getMessage());
        }
        if (Set.of("node", "monolith")
                .contains(String.valueOf(task.csiPluginConfig().get("Type")))) {
            needs.agentSetting(
                    here.at("CSIPluginConfig"),
                    "--" + task.driver() + "-privileged",
                    "",
                    ", for a plug-in that mounts volumes");
        }
    }

    private void addPermission(ContainerPermission needed, Problems here) {
        boolean runtime = needed.setting() == ContainerPermission.Setting.RUNTIMES;
        if (!runtime || !DEFAULT_RUNTIMES.contains(needed.value())) {
            String value = (runtime ? String.join(",", DEFAULT_RUNTIMES) + "," : "") + needed.value();
            needs.agentSetting(here, needed.flag(task.driver()), value, ", for " + needed.what());
        }
    }

    private void addSecrets(Problems here) {
        Map<String, String> env = TemplateCall.knownEnv(job, group, task);
        String cluster = task.vaultBlock().map(Vault::clusterOrDefault).orElse(Vault.DEFAULT_CLUSTER);
        boolean named = !cluster.equals(Vault.DEFAULT_CLUSTER);
        if (named) {
            needs.agentSetting(here.at("Vault").at("Cluster"), "--vault-cluster", cluster + "=URL", "");
        } else if (!task.vault().isEmpty()
                && task.templates().stream()
                        .allMatch(it -> VaultCall.in(it, env).isEmpty())) {
            needs.agentSetting(here.at("Vault"), "--vault-address", "URL", ", if the task uses its VAULT_TOKEN");
        }
        here.each("Templates", task.templates(), (template, at) -> {
            if (!named) {
                VaultCall.in(template, env).forEach(call -> addVaultCall(call, at));
            }
            addReads(template, env, at);
        });
    }

    private void addVaultCall(VaultCall call, Problems here) {
        Optional<String> need = call.whyVaultIsNeeded();
        VaultPath path = call.path();
        if (need.isPresent() || call.seemsGenerated()) {
            needs.agentSetting(
                    here,
                    "--vault-address",
                    "URL",
                    ", since %s %s".formatted(call, need.orElse("seems to be made by Vault")));
            return;
        }
        String variable = path == null
                ? VaultPath.VARIABLE_PREFIX + "*"
                : call.function().equals("secrets") ? path.variablePrefix() + "*" : path.variable();
        needs.add(
                here,
                Kind.VARIABLE,
                variable,
                "for %s, put the variable %s and let the job read it, as `import -vault` does; or start agents with --vault-address"
                        .formatted(call, quote(variable)));
    }

    /** These two wait until what they read exists. */
    private void addReads(Template template, Map<String, String> env, Problems here) {
        for (TemplateCall call : TemplateCall.in(template, Set.of("nomadVar", "key"), env)) {
            boolean key = call.function().equals("key");
            String name = call.path() == null ? "*" : call.path();
            String what = (key ? "the key " : "the variable ")
                    + (call.path() == null ? "that the template names as it is rendered" : quote(name));
            needs.add(
                    here,
                    key ? Kind.KEY : Kind.VARIABLE,
                    name,
                    "put " + what + (key ? ", with `kv put` or `import -consul`" : ", with `var put` or `import`"));
        }
    }
}
