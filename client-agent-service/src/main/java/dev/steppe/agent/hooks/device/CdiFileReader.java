package dev.steppe.agent.hooks.device;

import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.Problems;
import dev.steppe.model.device.DeviceAttribute;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import tools.jackson.databind.JsonNode;

/** Reads the devices of a Container Device Interface file, in JSON or YAML. */
final class CdiFileReader {
    private static final int MAX_BYTES = 2 * 1024 * 1024;

    /** In {@code gpu.vendor.com/class}, jobs know the vendor as {@code vendor}. */
    private static final Pattern KIND = Pattern.compile("(?:[\\w.-]*?\\.)??([\\w-]+)(?:\\.[\\w-]+)?/([\\w.-]+)");

    private static final List<String> NOT_APPLIED = List.of("hooks", "additionalGids", "intelRdt", "netDevices");

    private CdiFileReader() {}

    /** Leaves out the device named {@code all}, and all but one name of a device, or it would be given out twice. */
    static List<HostDevice> read(Path file) throws IOException {
        JsonNode spec = parse(file);
        Matcher kind = KIND.matcher(text(spec, "kind"));
        if (!kind.matches() || !spec.path("devices").isArray()) {
            throw new IOException("it needs a kind, such as vendor.com/class, and a list of devices");
        }
        DeviceAccess common = access(spec.path("containerEdits"));
        Map<Object, HostDevice> distinct = new LinkedHashMap<>();
        for (JsonNode device : spec.path("devices")) {
            String name = text(device, "name");
            if (name.isEmpty()) {
                throw new IOException("a device has no name");
            }
            if (name.equals("all") && spec.path("devices").size() > 1) {
                continue;
            }
            Map<String, DeviceAttribute> attributes = new TreeMap<>();
            Stream.of(spec, device)
                    .flatMap(owner -> owner.path("annotations").propertyStream())
                    .forEach(it -> attributes.put(
                            it.getKey().substring(it.getKey().lastIndexOf('/') + 1),
                            DeviceAttribute.parse(it.getValue().asString(""))));
            DeviceAttribute model = attributes.remove("model");
            DeviceAccess own = access(device.path("containerEdits"));
            // The longer name is a UUID where the shorter is an index, which a reboot may change.
            distinct.merge(
                    own.nodes().isEmpty() ? name : Set.copyOf(own.nodes()),
                    new HostDevice(
                            kind.group(1),
                            kind.group(2),
                            model == null ? "" : model.text(),
                            name,
                            attributes,
                            "",
                            own.plus(common).plus(own)),
                    (first, alias) -> alias.id().length() > first.id().length() ? alias : first);
        }
        return List.copyOf(distinct.values());
    }

    private static DeviceAccess access(JsonNode edits) throws IOException {
        List<TaskLaunchRequest.Device> nodes = new ArrayList<>();
        for (JsonNode node : edits.path("deviceNodes")) {
            Path inside = absolute(node, "path");
            nodes.add(new TaskLaunchRequest.Device(
                    text(node, "hostPath").isEmpty() ? inside : absolute(node, "hostPath"),
                    inside.toString(),
                    text(node, "permissions").isEmpty() ? "rw" : text(node, "permissions")));
        }
        List<String> skipped = new ArrayList<>(NOT_APPLIED);
        skipped.removeIf(part -> edits.path(part).isEmpty());
        List<TaskLaunchRequest.Mount> mounts = new ArrayList<>();
        for (JsonNode mount : edits.path("mounts")) {
            if (Set.of("", "bind", "none").contains(text(mount, "type"))) {
                boolean readOnly = mount.path("options")
                        .valueStream()
                        .anyMatch(it -> it.asString("").equals("ro"));
                mounts.add(new TaskLaunchRequest.Mount(
                        absolute(mount, "hostPath"),
                        absolute(mount, "containerPath").toString(),
                        readOnly,
                        "",
                        ""));
            } else {
                skipped.add(text(mount, "type") + " mounts");
            }
        }
        Map<String, String> variables = new TreeMap<>();
        for (JsonNode variable : edits.path("env")) {
            String[] parts = variable.asString("").split("=", 2);
            if (parts.length < 2 || parts[0].isEmpty()) {
                throw new IOException("each entry of env must be NAME=VALUE");
            }
            variables.put(parts[0], parts[1]);
        }
        return new DeviceAccess(nodes, mounts, variables, skipped);
    }

    private static JsonNode parse(Path file) throws IOException {
        if (Files.size(file) > MAX_BYTES) {
            throw new IOException("it is larger than 2 MiB");
        }
        try (InputStream in = Files.newInputStream(file)) {
            return file.toString().endsWith(".json") ? Json.parse(in.readAllBytes()) : parseYaml(in);
        } catch (RuntimeException e) {
            throw new IOException(String.valueOf(e.getMessage()), e);
        }
    }

    private static JsonNode parseYaml(InputStream in) {
        Object document = new Yaml(new SafeConstructor(new LoaderOptions())).load(in);
        return document == null ? Json.object() : Json.parse(Json.bytes(document));
    }

    private static Path absolute(JsonNode owner, String key) throws IOException {
        String path = text(owner, key);
        if (!path.startsWith("/") || path.indexOf('\0') >= 0) {
            throw new IOException(key + " must be an absolute path, not " + Problems.quote(path));
        }
        return Path.of(path).normalize();
    }

    private static String text(JsonNode owner, String key) {
        return owner.hasNonNull(key) ? owner.path(key).asString("") : "";
    }
}
