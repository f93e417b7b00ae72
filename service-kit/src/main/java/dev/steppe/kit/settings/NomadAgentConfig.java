package dev.steppe.kit.settings;

import static java.util.Objects.requireNonNull;

import dev.steppe.jobspec.AgentConfigFile;
import dev.steppe.jobspec.JobFile;
import dev.steppe.model.Problems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Translates a Nomad agent's configuration into Steppe's settings. Each entry is translated, or listed as left out, or,
 * if it is a restriction that Steppe would not keep, refused. Values are never shown, since some are secrets.
 */
final class NomadAgentConfig {
    /** Nomad's names and Steppe's, where the value means the same. Of two for one setting, the later counts. */
    private static final String SAME_MEANING = """
            name name
            datacenter datacenter
            region region
            acl.enabled acl
            acl.token_min_expiration_ttl acl-token.min-ttl
            acl.token_max_expiration_ttl acl-token.max-ttl
            client.node_class node-class
            client.node_pool node-pool
            client.cpu_total_compute cpu-mhz
            client.memory_total_mb memory-mb
            client.min_dynamic_port min-dynamic-port
            client.max_dynamic_port max-dynamic-port
            client.cni_path cni-path
            client.cni_config_dir cni-config-dir
            client.bridge_network_name bridge-name
            client.bridge_network_subnet bridge-subnet
            client.bridge_network_subnet_ipv6 bridge-subnet-ipv6
            client.gc_max_allocs keep-ended
            client.reserved.cpu reserved.cpu-mhz
            client.reserved.memory reserved.memory-mb
            client.reserved.disk reserved.disk-mb
            client.reserved.reserved_ports reserved.ports
            client.options.driver.raw_exec.enable raw-exec
            client.options.docker.endpoint docker.endpoint
            client.options.docker.privileged.enabled docker.privileged
            client.options.docker.volumes.enabled docker.volumes
            plugin.raw_exec.config.enabled raw-exec
            plugin.exec.config.allow_caps exec-capabilities
            plugin.docker.config.endpoint docker.endpoint
            plugin.docker.config.allow_privileged docker.privileged
            plugin.docker.config.allow_runtimes docker.runtimes
            plugin.docker.config.volumes.enabled docker.volumes
            plugin.docker.config.infra_image docker.pause-image
            plugin.docker.config.gc.image_delay docker.image-delay
            server.authoritative_region authoritative-region
            server.num_schedulers workers
            server.heartbeat_grace heartbeat.grace
            server.min_heartbeat_ttl heartbeat.interval
            server.failover_heartbeat_ttl heartbeat.failover-grace
            server.job_gc_interval gc.interval
            server.job_gc_threshold gc.jobs
            server.eval_gc_threshold gc.evaluations
            server.node_gc_threshold gc.nodes
            """;

    private static final Pattern RESTRICTION = Pattern.compile("client\\.disable_remote_exec|tls\\.verify_https_client"
            + "|client\\.options\\.(driver|user)\\.(allow|deny|white|black)list|plugin\\.docker\\.config\\.tls\\..*"
            + "|client\\.options\\.docker\\.tls\\..*");
    private static final Pattern SECURITY = Pattern.compile(
            "(?i)acl|tls|ssl|audit|sentinel|vault|token|encrypt|auth|caps|limit|selinux|chroot|(allow|deny|white|black)list");
    private static final Set<String> ACL_KEYS =
            Set.of("acl.token_ttl", "acl.policy_ttl", "acl.role_ttl", "acl.replication_token");
    private static final Set<String> OFF = Set.of("", "false", "0");
    private static final int MAX_CORES = 4096;

    private record Value(String name, String text, String place) {
        boolean isOn() {
            return !OFF.contains(text.toLowerCase(Locale.ROOT));
        }

        String subject() {
            return place + ": " + Problems.quote(name);
        }
    }

    private final Map<String, Value> unused = new LinkedHashMap<>();
    private final Map<String, FileSetting> settings = new LinkedHashMap<>();
    private final List<String> notes = new ArrayList<>();
    private final String command;
    private final Predicate<String> setElsewhere;

    private NomadAgentConfig(String command, Predicate<String> setElsewhere) {
        this.command = command;
        this.setElsewhere = setElsewhere;
    }

    /** A later file outranks an earlier one. */
    static SettingsFile read(List<Path> files, String command, Predicate<String> setElsewhere) {
        NomadAgentConfig config = new NomadAgentConfig(command, setElsewhere);
        files.forEach(config::load);
        config.translateGeneral();
        config.translateAddresses();
        if (command.equals("server")) {
            config.translatePeers();
        }
        config.translateClient();
        config.translateDocker();
        config.translateVault();
        config.translatePodman();
        config.unused.values().forEach(config::leaveOut);
        return new SettingsFile(List.copyOf(config.settings.values()), config.notes);
    }

    private void load(Path file) {
        for (AgentConfigFile.Entry entry : AgentConfigFile.parse(file.toString(), JobFile.text(file))) {
            List<String> path = new ArrayList<>(entry.path());
            path.subList(0, Math.min(2, path.size())).replaceAll(it -> it.toLowerCase(Locale.ROOT));
            String name = String.join(".", path);
            Value earlier = unused.get(name);
            String kept = earlier != null && name.matches("client\\.servers|plugin\\..*\\.socket\\..*")
                    ? earlier.text() + ","
                    : "";
            unused.put(name, new Value(name, kept + String.join(",", entry.values()), file + ":" + entry.line()));
        }
    }

    private void translateGeneral() {
        SAME_MEANING.lines().map(line -> line.split(" ", 2)).forEach(pair -> translate(pair[0], pair[1], Value::text));
        translate("log_level", "log-level", it -> it.text().equalsIgnoreCase("trace") ? "debug" : it.text());
        translate("log_json", "log-format", it -> it.isOn() ? "json" : "text");
        // Nomad's own state stays as it is, so that the node can go back.
        translate("data_dir", "data-dir", it -> it.text() + "/steppe-" + command);
        unused.values().removeIf(it -> it.name().matches("(client|server)\\.enabled") && it.isOn());
        FileSetting acl = settings.get("steppe.acl");
        if (acl != null && command.equals("agent")) {
            notes.add(acl.place() + ": ACLs are enforced by schedulers and gateways, so give those this file or --acl");
            settings.remove("steppe.acl");
        }
    }

    private void translateAddresses() {
        String listener = command.equals("scheduler") ? "rpc" : "http";
        translate("ports." + listener, "port", Value::text);
        translateAddress(unused.containsKey("addresses." + listener) ? "addresses." + listener : "bind_addr", "bind");
        translateAddress("advertise." + listener, "advertise");
        for (String name : List.of("client.servers", "client.server_join.retry_join")) {
            Value servers = unused.get(name);
            // "provider=aws" asks a cloud for addresses.
            if (servers != null && !servers.text().contains("=") && !setElsewhere.test("steppe.servers")) {
                unused.remove(name);
                FileSetting earlier = settings.get("steppe.schedulers");
                put(
                        "schedulers",
                        servers,
                        Stream.concat(
                                        Stream.ofNullable(earlier).map(FileSetting::text),
                                        items(servers)
                                                .map(it -> "http://" + it + (it.matches(".*:\\d+") ? "" : ":4647")))
                                .collect(Collectors.joining(",")));
            }
        }
    }

    /** Without its peers, each server of the cluster would start a cluster of its own. */
    private void translatePeers() {
        Value expected = unused.get("server.bootstrap_expect");
        Value peers = unused.getOrDefault("server.server_join.retry_join", unused.get("server.retry_join"));
        if (setElsewhere.test("steppe.peers") || setElsewhere.test("steppe.join")) {
            return;
        }
        if (expected != null
                && peers != null
                && !peers.text().contains("=")
                && expected.text().equals(String.valueOf(items(peers).count()))) {
            FileSetting own = settings.get("steppe.port");
            String port = own == null ? "" : ":" + own.text(); // the file's addresses have the port of Nomad's gossip
            translate(
                    peers.name(),
                    "peers",
                    list -> items(list)
                            .map(it -> it.replaceFirst(":\\d+$", "") + port)
                            .collect(Collectors.joining(",")));
        } else if (expected == null ? peers != null : !expected.text().equals("1")) {
            throw new StartupException(
                    requireNonNull(expected == null ? peers : expected).subject()
                            + " does not say which servers found the cluster; name them all with --peers, or use --join");
        }
        unused.remove("server.bootstrap_expect");
    }

    private void translateAddress(String name, String setting) {
        Value address = unused.get(name);
        if (address == null || !address.text().matches(".*(\\{\\{| ).*")) {
            translate(name, setting, Value::text);
        } else if (!setElsewhere.test(SettingDefinition.PREFIX + setting)) {
            throw new StartupException("%s is a template or several addresses; give one address, there or with --%s"
                    .formatted(address.subject(), setting));
        }
    }

    private void translateClient() {
        forEach("client\\.meta\\.(.+)", (key, it) -> translate(it.name(), "meta." + key, Value::text));
        forEach("client\\.host_volume\\.(.+)\\.path", (name, path) -> {
            Value readOnly = unused.remove("client.host_volume." + name + ".read_only");
            translate(
                    path.name(),
                    "host-volume." + name,
                    it -> it.text() + (readOnly != null && readOnly.isOn() ? ":ro" : ""));
        });
        forEach("client\\.host_volume\\.(.+)", (_, it) -> {
            throw new StartupException(
                    it.subject() + " is not understood: a host volume has a path and may have read_only");
        });
        for (String selector : List.of("cidr", "interface")) {
            forEach("client\\.host_network\\.(.+)\\." + selector, (name, it) -> {
                if (!settings.containsKey("steppe.host-network." + name)) {
                    translate(it.name(), "host-network." + name, Value::text);
                }
            });
        }
        translate("client.reserved.cores", "reserved.cores", NomadAgentConfig::cores);
        StringJoiner paths = new StringJoiner(",");
        forEach("client\\.chroot_env\\.(.+)", (source, target) -> {
            if (source.equals(target.text())) {
                paths.add(source);
                unused.remove(target.name());
            }
            put("exec-paths", target, paths.toString());
        });
    }

    private void translateDocker() {
        translate("plugin.docker.config.allow_caps", "docker.capabilities", it -> {
            notes.add(it.subject() + " only adds capabilities: containers keep the default ones that it omits");
            return it.text();
        });
        Value logins = unused.get("plugin.docker.config.auth.config");
        if (logins != null && logins.text().endsWith("/config.json")) {
            translate(
                    logins.name(),
                    "docker.auth-dir",
                    it -> it.text().substring(0, it.text().lastIndexOf('/') + 1));
        }
        Value collects = unused.remove("plugin.docker.config.gc.image");
        if (collects != null && !collects.isOn()) {
            put("docker.image-delay", collects, "0s");
        }
    }

    /** Several vault blocks cannot be told apart once their entries are merged, so any with a name are left out. */
    private void translateVault() {
        Value enabled = unused.get("vault.enabled");
        Value name = unused.get("vault.name");
        if (enabled == null || !enabled.isOn() || name != null || !command.matches("agent|dev")) {
            return;
        }
        unused.remove(enabled.name());
        Map.of(
                        "address", "address",
                        "namespace", "namespace",
                        "ca_file", "ca-cert",
                        "cert_file", "client-cert",
                        "key_file", "client-key",
                        "tls_server_name", "tls-server-name",
                        "jwt_auth_backend_path", "auth-path",
                        "create_from_role", "role")
                .forEach((theirs, ours) -> translate("vault." + theirs, "vault." + ours, Value::text));
        if (!settings.containsKey("steppe.vault.address") && !setElsewhere.test("steppe.vault.address")) {
            throw new StartupException(enabled.subject() + " needs an address, there or with --vault-address");
        }
    }

    /** Nomad's driver allows host paths unless told otherwise, and has no switch for privileges. */
    private void translatePodman() {
        String block = "plugin.nomad-driver-podman";
        unused.values().stream()
                .filter(it -> it.name().startsWith(block))
                .findFirst()
                .ifPresent(first -> {
                    put("podman.volumes", first, "true");
                    if (!setElsewhere.test("steppe.podman.privileged")) {
                        notes.add(
                                first.place()
                                        + ": privileged Podman tasks need --podman-privileged, and added capabilities --podman-capabilities");
                    }
                });
        translate(block + ".config.volumes.enabled", "podman.volumes", Value::text);
        translate(block + ".config.volumes.selinuxlabel", "podman.selinux-label", Value::text);
        translate(block + ".config.socket_path", "podman.endpoint", Value::text);
        unused.remove(block);
        Value names = unused.remove(block + ".config.socket.name");
        Value paths = unused.remove(block + ".config.socket.socket_path");
        if (paths != null) {
            List<String> sockets =
                    names == null ? List.of("default") : items(names).toList();
            List<String> endpoints = items(paths).toList();
            if (sockets.size() != endpoints.size()) {
                throw new StartupException(paths.subject() + ": give each socket block a name and a socket_path");
            }
            IntStream.range(0, sockets.size())
                    .forEach(at -> put("podman.socket." + sockets.get(at), paths, endpoints.get(at)));
        }
    }

    private void leaveOut(Value value) {
        String name = value.name();
        if (name.matches("tls\\.(http|rpc)") && value.isOn() && !setElsewhere.test("steppe.tls.dir")) {
            throw new StartupException(
                    value.subject()
                            + " asks for TLS, but Nomad's certificates name no Steppe role; make some with `steppe tls init` and add --tls-dir");
        }
        if (RESTRICTION.matcher(name).matches() && value.isOn()) {
            throw new StartupException(
                    value.subject()
                            + " is a restriction that Steppe would not keep; use ACLs or a submit policy in its place, and remove it");
        }
        if (name.matches("acls?(\\..*)?") && !ACL_KEYS.contains(name)) {
            throw new StartupException(
                    value.subject() + " is not understood; to turn ACLs on, write acl { enabled = true }");
        }
        notes.add(value.subject() + " is left out" + (SECURITY.matcher(name).find() ? ", and bears on security" : ""));
    }

    /** A number is a count of cores, as Nomad's manual has it; a list such as 0-1,4 names them. */
    private static String cores(Value value) {
        if (!value.text().matches("\\d{1,4}([-,] ?\\d{1,4}){0,200}")) {
            throw new StartupException(value.subject() + " must be a number of cores, or a list such as \"0-1,4\"");
        }
        IntStream cores = value.text().matches("\\d+")
                ? IntStream.range(0, Integer.parseInt(value.text()))
                : items(value)
                        .map(it -> it.split("- ?", -1))
                        .flatMapToInt(ends -> IntStream.rangeClosed(
                                Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])));
        return cores.distinct().limit(MAX_CORES).mapToObj(Integer::toString).collect(Collectors.joining(","));
    }

    private static Stream<String> items(Value list) {
        return Stream.of(list.text().split(",", -1)).map(String::strip).filter(it -> !it.isEmpty());
    }

    /** Calls {@code action} with the pattern's group and the value, for each unused entry whose name matches. */
    private void forEach(String regex, BiConsumer<String, Value> action) {
        Pattern pattern = Pattern.compile(regex);
        for (Value value : List.copyOf(unused.values())) {
            Matcher name = pattern.matcher(value.name());
            if (name.matches()) {
                action.accept(name.group(1), value);
            }
        }
    }

    private void translate(String name, String setting, Function<Value, String> conversion) {
        Value value = unused.remove(name);
        if (value != null) {
            put(setting, value, conversion.apply(value));
        }
    }

    private void put(String setting, Value origin, String text) {
        String key = SettingDefinition.PREFIX + setting;
        settings.put(key, new FileSetting(key, text, text, origin.place(), origin.name()));
    }
}
