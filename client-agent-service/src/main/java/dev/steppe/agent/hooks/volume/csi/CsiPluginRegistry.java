package dev.steppe.agent.hooks.volume.csi;

import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.model.Ids;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.node.CsiPluginInstance;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/** The CSI plug-ins that run on this node, which it tells the schedulers of. */
@Component
public final class CsiPluginRegistry implements NodeFingerprintHook {
    private final AgentDataDirectory directory;

    /** By their sockets, in the order in which they started. */
    private final SequencedMap<Path, List<RunningPlugin>> running = new LinkedHashMap<>();

    /** @param mountDirectory {@link #mountDirectory(String)} as the plug-in sees it */
    public record RunningPlugin(CsiPluginInstance instance, Path socket, Path mountDirectory) {
        public CsiClient client() {
            return new CsiClient(socket, instance);
        }
    }

    CsiPluginRegistry(AgentDataDirectory directory) {
        this.directory = directory;
    }

    public RunningPlugin require(String id, boolean controller) throws IOException {
        return inUse().stream()
                .filter(it ->
                        it.instance.id().equals(id) && it.instance.controller() == controller && it.instance.healthy())
                .findFirst()
                .orElseThrow(
                        () -> new IOException("CSI plug-in " + Problems.quote(id) + " is not healthy on the node"));
    }

    /** Goes by the plug-in's ID, so that its next allocation finds what this one has mounted. */
    public Path mountDirectory(String id) throws IOException {
        return DirectoryOperations.create(subdirectory("csi").resolve(id), DirectoryOperations.PRIVATE);
    }

    @Override
    public UnaryOperator<Node> fingerprint() {
        return node -> node.withCsiPlugins(inUse().stream()
                .map(RunningPlugin::instance)
                .limit(Limits.PLUGINS_PER_NODE)
                .toList());
    }

    /** Short, since a socket's whole path must fit in 107 bytes. */
    Path socketDirectory(String allocationId, int taskIndex) throws IOException {
        return subdirectory("sockets").resolve(Ids.shorten(allocationId) + "-" + taskIndex);
    }

    /** Returns whether anything has changed. */
    synchronized boolean put(Path socket, List<RunningPlugin> services) {
        return !services.equals(services.isEmpty() ? running.remove(socket) : running.put(socket, services));
    }

    /** For each ID and service, the newest that is healthy, or else the newest. */
    private synchronized List<RunningPlugin> inUse() {
        Map<String, RunningPlugin> chosen = new TreeMap<>();
        running.values().stream()
                .flatMap(List::stream)
                .forEach(it -> chosen.merge(
                        it.instance.id() + " " + it.instance.controller(),
                        it,
                        (older, newer) -> older.instance.healthy() && !newer.instance.healthy() ? older : newer));
        return List.copyOf(chosen.values());
    }

    private Path subdirectory(String name) throws IOException {
        Path volumes = DirectoryOperations.create(directory.volumes(), DirectoryOperations.PRIVATE)
                .toRealPath();
        return DirectoryOperations.create(volumes.resolve(name), DirectoryOperations.PRIVATE);
    }
}
