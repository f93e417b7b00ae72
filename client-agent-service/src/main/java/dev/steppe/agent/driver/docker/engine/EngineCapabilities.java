package dev.steppe.agent.driver.docker.engine;

import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * What an engine is, and which limits it cannot enforce.
 *
 * @param podman the engine is Podman, whichever driver uses it
 * @param missingControllers the cgroup controllers that it lacks, of {@code cpu}, {@code cpuset}, {@code memory} and {@code pids}
 */
public record EngineCapabilities(boolean podman, boolean rootless, Set<String> missingControllers) {
    /** Starts the paths of Podman's own API. */
    public static final String LIBPOD = "/v4.0.0/libpod";

    private static final Map<String, String> FIELD_BY_CONTROLLER =
            Map.of("cpu", "CPUShares", "cpuset", "CPUSet", "memory", "MemoryLimit", "pids", "PidsLimit");

    static EngineCapabilities of(DockerEngineClient engine) throws IOException {
        boolean podman = read(engine, "/version")
                .path("Components")
                .valueStream()
                .anyMatch(part -> part.path("Name").stringValue("").equals("Podman Engine"));
        Set<String> missing = new TreeSet<>(FIELD_BY_CONTROLLER.keySet());
        if (podman) {
            // Through Docker's API, a rootless Podman claims every controller that the machine has.
            JsonNode host = read(engine, LIBPOD + "/info").path("host");
            host.path("cgroupControllers").forEach(name -> missing.remove(name.stringValue("")));
            return new EngineCapabilities(
                    true,
                    host.path("security").path("rootless").asBoolean(false),
                    host.isObject() ? missing : Set.of());
        }
        JsonNode info = read(engine, "/info");
        missing.removeIf(
                controller -> info.path(FIELD_BY_CONTROLLER.get(controller)).asBoolean(true));
        boolean rootless = info.path("SecurityOptions")
                .valueStream()
                .anyMatch(option -> option.stringValue("").equals("name=rootless"));
        return new EngineCapabilities(false, rootless, missing);
    }

    public boolean enforces(String controller) {
        return !missingControllers.contains(controller);
    }

    private static JsonNode read(DockerEngineClient engine, String path) throws IOException {
        try {
            return engine.json(path);
        } catch (DockerEngineClient.EngineRefusedException e) {
            if (e.status >= 500) {
                throw e;
            }
            return Json.object(); // A proxy in front of the engine may hide its settings.
        }
    }
}
