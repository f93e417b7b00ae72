package dev.steppe.agent.hooks.network;

import com.sun.security.auth.module.UnixSystem;
import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.TextDecoder;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.json.Json;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the node's CNI plug-ins and configurations, and advertises the networks whose plug-ins are all installed. */
@Component
final class CniNetworks implements NodeFingerprintHook {
    private static final Logger log = LoggerFactory.getLogger(CniNetworks.class);
    private static final int MAX_FILE_BYTES = 1024 * 1024;
    private static final Pattern VERSION = Pattern.compile("plugin (v\\d[\\w.+-]*)");
    private static final String LOOPBACK = "loopback";

    private final NetworkSettings settings;
    private final BridgeNetwork bridge;
    private final Set<String> warnings = ConcurrentHashMap.newKeySet();
    private final Map<String, Optional<String>> versions = new ConcurrentHashMap<>();

    CniNetworks(NetworkSettings settings) {
        this.settings = settings;
        this.bridge = new BridgeNetwork(settings);
    }

    @Override
    public UnaryOperator<Node> fingerprint() {
        if (plugin(LOOPBACK).isEmpty() || new UnixSystem().getUid() != 0) {
            return node -> node;
        }
        List<NodeResources.NodeNetwork> offered = new ArrayList<>();
        Map<String, String> attributes = new TreeMap<>();
        configurations().forEach((mode, configuration) -> {
            Optional<String> lack = lackOf(mode, configuration);
            if (lack.isPresent()) {
                warnOnce("The network " + mode + " is not offered: " + lack.get());
                return;
            }
            offered.add(new NodeResources.NodeNetwork(mode, "", List.of()));
            pluginsOf(configuration)
                    .forEach(type -> plugin(type)
                            .flatMap(this::versionOf)
                            .ifPresent(version -> attributes.put("plugins.cni.version." + type, version)));
        });
        return node -> {
            Map<String, String> all = new TreeMap<>(node.attributes());
            all.putAll(attributes);
            return node.withAttributes(all)
                    .withNodeResources(node.nodeResources().plusNetworks(offered));
        };
    }

    /** Readies the node for a group in this mode, and returns the mode's list of plug-ins as it is now. */
    JsonNode prepare(String mode) throws IOException {
        JsonNode configuration = configurations().get(mode);
        if (configuration == null) {
            throw new IOException("no file in " + settings.cniConfigDir() + " configures it");
        }
        Optional<String> lack = lackOf(mode, configuration);
        if (lack.isPresent()) {
            throw new IOException(lack.get());
        }
        if (mode.equals(GroupNetworkRules.BRIDGE)) {
            bridge.ensureSharedRules();
        }
        return configuration;
    }

    Optional<Path> plugin(String type) {
        return settings.cniPath().stream()
                .filter(_ -> GroupNetworkRules.CNI_NAME.matcher(type).matches())
                .map(directory -> Path.of(directory, type))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    String searchPath() {
        return String.join(":", settings.cniPath());
    }

    static JsonNode loopback() {
        ObjectNode list = Json.object().put("cniVersion", "0.4.0").put("name", LOOPBACK);
        list.putArray("plugins").addObject().put("type", LOOPBACK);
        return list;
    }

    /** By mode. Of two files that name the same network, the first in alphabetical order counts. */
    private Map<String, JsonNode> configurations() {
        Map<String, JsonNode> byMode = new TreeMap<>();
        byMode.put(GroupNetworkRules.BRIDGE, bridge.configuration());
        byMode.put(GroupNetworkRules.NONE, Json.object());
        try (Stream<Path> files = Files.list(settings.cniConfigDir())) {
            files.filter(file -> file.toString().matches(".*\\.(conflist|conf|json)"))
                    .sorted()
                    .forEach(file -> read(file)
                            .ifPresent(list -> byMode.putIfAbsent(
                                    GroupNetworkRules.CNI_PREFIX
                                            + list.path("name").stringValue(),
                                    list)));
        } catch (NoSuchFileException _) {
            // Most nodes have no networks of their own.
        } catch (IOException e) {
            warnOnce("Cannot read --cni-config-dir: " + e);
        }
        return byMode;
    }

    private Optional<JsonNode> read(Path file) {
        try {
            if (!Files.isRegularFile(file) || Files.size(file) > MAX_FILE_BYTES) {
                throw new IOException("it is not a file of at most 1 MB");
            }
            String text = TextDecoder.decode(file.toString(), Files.readAllBytes(file));
            JsonNode json = Json.parse(text.getBytes(StandardCharsets.UTF_8));
            if (!GroupNetworkRules.CNI_NAME
                    .matcher(json.path("name").stringValue(""))
                    .matches()) {
                throw new IOException("it needs a \"name\" of letters, digits, dots, dashes and underscores");
            }
            ObjectNode list = (ObjectNode) json.deepCopy();
            if (!list.has("plugins")) {
                list.putArray("plugins").add(json);
            }
            JsonNode plugins = list.path("plugins");
            if (!plugins.isArray()
                    || plugins.isEmpty()
                    || !plugins.valueStream().allMatch(it -> it.path("type").isString())) {
                throw new IOException("it needs a list of \"plugins\", each with a \"type\"");
            }
            return Optional.of(list);
        } catch (IOException | Refusal | TextDecoder.InvalidTextException e) {
            warnOnce("Skipping the CNI configuration " + file + ": " + e.getMessage());
            return Optional.empty();
        }
    }

    private Optional<String> lackOf(String mode, JsonNode configuration) {
        Stream<String> programs = Stream.of("flock", "unshare", "nsenter", "mount");
        return pluginsOf(configuration)
                .filter(type -> plugin(type).isEmpty())
                .findFirst()
                .map(type -> "the CNI plug-in " + Problems.quote(type) + " is not in --cni-path, " + searchPath())
                .or(() -> Stream.concat(
                                programs, Stream.of("iptables").filter(_ -> mode.equals(GroupNetworkRules.BRIDGE)))
                        .filter(program -> !NetworkCommand.isInstalled(program))
                        .findFirst()
                        .map(program -> program + " is not installed"));
    }

    private static Stream<String> pluginsOf(JsonNode configuration) {
        Stream<String> named = configuration
                .path("plugins")
                .valueStream()
                .flatMap(plugin ->
                        Stream.of(plugin.path("type"), plugin.path("ipam").path("type")))
                .map(type -> type.stringValue(""))
                .filter(type -> !type.isEmpty());
        return Stream.concat(Stream.of(LOOPBACK), named);
    }

    /** A plug-in that is run with no command prints its version. It is asked again only when its file changes. */
    private Optional<String> versionOf(Path plugin) {
        return versions.computeIfAbsent(plugin + " " + plugin.toFile().lastModified(), _ -> {
            try {
                Matcher found =
                        VERSION.matcher(NetworkCommand.run(plugin.toString()).errors());
                return found.find() ? Optional.of(found.group(1)) : Optional.empty();
            } catch (IOException _) {
                return Optional.empty();
            }
        });
    }

    private void warnOnce(String message) {
        if (warnings.add(message)) {
            log.warn("{}", message);
        }
    }
}
