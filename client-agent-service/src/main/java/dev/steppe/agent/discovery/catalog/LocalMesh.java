package dev.steppe.agent.discovery.catalog;

import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.Durations;
import dev.steppe.model.Refusal;
import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.MeshService;
import dev.steppe.model.protocol.MeshState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * This agent's copy of the intentions and of the mesh's names. It is stored, so that an agent that restarts with no
 * scheduler in reach still has it. Nothing is watched until {@link #start}.
 */
@Component
public final class LocalMesh implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(LocalMesh.class);
    private static final String SETTING = "mesh";
    private static final Duration LONG_POLL_WAIT = Duration.ofMinutes(1);

    private final NodeSchedulerClient scheduler;
    private final AgentStore store;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable MeshView view;
    private @Nullable Thread thread;

    /** A state, with its rows by key. */
    public record MeshView(MeshState state, Map<String, Intention> intentions, Map<String, MeshService> services) {
        public static MeshView of(MeshState state) {
            return new MeshView(
                    state,
                    state.intentions().stream()
                            .collect(Collectors.toMap(it -> Intention.key(it.source(), it.destination()), it -> it)),
                    state.services().stream().collect(Collectors.toMap(MeshService::name, it -> it)));
        }

        public boolean allows(String source, String destination) {
            return Intention.allows(source, destination, intentions::get, !state.enforced());
        }
    }

    LocalMesh(NodeSchedulerClient scheduler, AgentStore store) {
        this.scheduler = scheduler;
        this.store = store;
        this.view = store.setting(SETTING, MeshState.class).map(MeshView::of).orElse(null);
    }

    /** Empty until there is a copy, from a scheduler or from this agent's last run. */
    public Optional<MeshView> view() {
        return Optional.ofNullable(view);
    }

    /** The listener must be quick, and take no lock. */
    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    public synchronized void start() {
        if (thread == null) {
            thread = Thread.ofVirtual().name("mesh").start(this::run);
        }
    }

    /** Asks at once, for a sidecar that must not start with an old copy. */
    public void refresh() {
        fetch(0);
    }

    @Override
    public synchronized void close() {
        if (thread != null) {
            thread.interrupt();
        }
    }

    private void run() {
        try {
            for (long index = 0; !Thread.interrupted(); ) {
                try {
                    index = fetch(index);
                } catch (Refusal e) {
                    log.debug("Cannot follow the mesh, and will try again: {}", e.getMessage());
                    index = 0;
                    NodeSchedulerClient.sleepBeforeRetry();
                }
            }
        } catch (InterruptedException _) {
            // The agent is stopping.
        }
    }

    private long fetch(long index) {
        MeshView before = view;
        Map<String, String> query = Map.of("index", String.valueOf(index), "wait", Durations.format(LONG_POLL_WAIT));
        MeshState state = scheduler.get("mesh", query, LONG_POLL_WAIT, MeshState.class);
        accept(state, before);
        return state.index();
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void accept(MeshState state, @Nullable MeshView beforeCall) {
        MeshView current = view;
        boolean overtaken =
                current != null && current != beforeCall && current.state().index() > state.index();
        // A cluster that has lost its state has no authority and no intentions, and must not cut off what still runs.
        if (!overtaken
                && !state.authority().isEmpty()
                && (current == null || !current.state().equals(state))) {
            view = MeshView.of(state);
            listeners.forEach(Runnable::run);
            store.saveSetting(SETTING, state);
        }
    }
}
