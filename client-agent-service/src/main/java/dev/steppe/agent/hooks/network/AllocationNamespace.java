package dev.steppe.agent.hooks.network;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.spi.hook.GroupNetwork;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * One allocation's network namespace, and its directory. There {@code netns} is a mount of the namespace, which keeps it
 * while no task and no agent runs, and {@code cni.json} is its {@link CniAttachment}.
 *
 * <p>Each step is recorded before it is taken, so that {@link #remove} can undo whatever a killed agent had begun. Each
 * program runs under a lock on the directory, so that the next agent waits for one that the last left running.
 */
final class AllocationNamespace {
    private static final Path OWN_NAMESPACE = Path.of("/proc/self/ns/net");

    private final CniNetworks networks;
    private final Path directory;
    private final Path mount;
    private final Path record;

    AllocationNamespace(CniNetworks networks, Path directory) {
        this.networks = networks;
        this.directory = directory;
        this.mount = directory.resolve("netns");
        this.record = directory.resolve("cni.json");
    }

    /** Empty unless the namespace exists and is fully connected, which it is not after a reboot. */
    Optional<GroupNetwork> find() throws IOException {
        return isMounted() ? read().filter(CniAttachment::complete).map(it -> it.describe(mount)) : Optional.empty();
    }

    boolean isSameAs(Path namespace) throws IOException {
        return Files.isSameFile(mount, namespace);
    }

    /** Connects the namespace at {@code held}, or else a new one. Nothing may be left of an earlier one. */
    GroupNetwork create(CniAttachment planned, Optional<Path> held) throws IOException {
        DirectoryOperations.create(requireNonNull(directory.getParent()), DirectoryOperations.PRIVATE);
        DirectoryOperations.create(directory, DirectoryOperations.PRIVATE);
        Files.createFile(mount);
        if (held.isPresent()) {
            run("mount", "--bind", held.get().toString(), mount.toString());
        } else {
            run("unshare", "--net=" + mount, "true");
        }
        CniAttachment loopback = new CniAttachment(CniNetworks.loopback(), "", planned.portMappings(), null, false);
        call("ADD", loopback, loopback.configuration().path("plugins").path(0), "lo");
        CniAttachment attachment = planned;
        for (JsonNode plugin : planned.configuration().path("plugins")) {
            write(attachment);
            attachment = attachment.withResult(call("ADD", attachment, plugin, GroupNetwork.INTERFACE), false);
        }
        write(attachment.withResult(attachment.result(), true));
        return attachment.describe(mount);
    }

    /** Gives back the address and removes the rules, then the namespace. After a failure it can be called again. */
    void remove() throws IOException {
        if (!Files.exists(directory)) {
            return;
        }
        run("true");
        Optional<CniAttachment> attachment = read();
        if (attachment.isPresent()) {
            disconnect(attachment.get());
            Files.delete(record);
        }
        while (isMounted()) {
            run("umount", "--lazy", mount.toString());
        }
        DirectoryOperations.delete(directory);
    }

    private void disconnect(CniAttachment attachment) throws IOException {
        if (attachment.complete()) {
            try {
                write(attachment.withResult(attachment.result(), false));
            } catch (IOException _) {
                // A full disk must not keep an address. The mark only stops a half-removed network from being adopted.
            }
        }
        IOException failure = null;
        for (JsonNode plugin : attachment
                .configuration()
                .path("plugins")
                .valueStream()
                .toList()
                .reversed()) {
            try {
                call("DEL", attachment, plugin, GroupNetwork.INTERFACE);
            } catch (IOException e) {
                failure = e;
            }
        }
        // A first plug-in that refused its arguments or its configuration made nothing, and would refuse for ever.
        if (failure != null && attachment.result() != null) {
            throw failure;
        }
    }

    private JsonNode call(String command, CniAttachment attachment, JsonNode plugin, String interfaceName)
            throws IOException {
        String type = plugin.path("type").stringValue("");
        Path program =
                networks.plugin(type).orElseThrow(() -> new IOException("the CNI plug-in " + type + " is missing"));
        Map<String, String> environment = Map.of(
                "CNI_COMMAND",
                command,
                "CNI_CONTAINERID",
                String.valueOf(directory.getFileName()),
                "CNI_NETNS",
                isMounted() ? mount.toString() : "",
                "CNI_IFNAME",
                interfaceName,
                "CNI_ARGS",
                attachment.arguments(),
                "CNI_PATH",
                networks.searchPath());
        NetworkCommand.Result result = NetworkCommand.run(
                "the CNI plug-in " + type,
                locked(program.toString()),
                environment,
                attachment.inputOf(plugin).toString());
        JsonNode answer;
        try {
            answer = Json.MAPPER.readTree(result.output());
        } catch (JacksonException _) {
            throw result.failure("its answer is not JSON: " + result.output());
        }
        if (result.exitCode() != 0 && answer.has("msg")) {
            throw result.failure(answer.path("msg").stringValue("") + " "
                    + answer.path("details").stringValue(""));
        }
        result.requireSuccess();
        return answer.isObject() ? answer : requireNonNullElse(attachment.result(), Json.object());
    }

    private void run(String... command) throws IOException {
        NetworkCommand.run(command[0], locked(command), Map.of(), "").requireSuccess();
    }

    private List<String> locked(String... command) {
        return Stream.concat(Stream.of("flock", "--close", directory.toString()), Stream.of(command))
                .toList();
    }

    private boolean isMounted() throws IOException {
        return Files.exists(mount)
                && Files.getAttribute(mount, "unix:dev").equals(Files.getAttribute(OWN_NAMESPACE, "unix:dev"));
    }

    private Optional<CniAttachment> read() throws IOException {
        try {
            CniAttachment stored = Json.MAPPER.readValue(Files.readAllBytes(record), CniAttachment.class);
            return Optional.of(
                    stored.result() != null && stored.result().isObject()
                            ? stored
                            : stored.withResult(null, stored.complete()));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        } catch (JacksonException e) {
            throw new IOException(record + " is damaged; delete it", e);
        }
    }

    /** Synced, because an address that was leased from a file on disk must be given back after a power cut too. */
    private void write(CniAttachment attachment) throws IOException {
        Path draft =
                Files.write(directory.resolve("cni.json.new"), Json.bytes(attachment), CREATE, TRUNCATE_EXISTING, SYNC);
        Files.move(draft, record, StandardCopyOption.ATOMIC_MOVE);
    }
}
