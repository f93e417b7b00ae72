package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.core.DockerClientConfig;
import com.github.dockerjava.core.RemoteApiVersion;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** The request that creates a container, with the parts that docker-java cannot express. */
final class ContainerCreateRequest {
    private static final RemoteApiVersion MAC_ON_ENDPOINT = RemoteApiVersion.create(1, 44);
    private static final String JSON_FILE = "json-file";

    private final DockerEngineClient engine;
    private final String name;
    private final ObjectNode body;
    private final ObjectNode hostConfig;

    ContainerCreateRequest(DockerEngineClient engine, CreateContainerCmd container) throws IOException {
        this.engine = engine;
        this.name = String.valueOf(container.getName());
        this.body = Json.MAPPER.readValue(
                DockerClientConfig.getDefaultObjectMapper().writeValueAsBytes(container), ObjectNode.class);
        this.hostConfig = body.withObjectProperty("HostConfig");
    }

    /**
     * Sets the logging driver. The engine validates its name, which may be a plug-in's. The engine's log keeps the
     * task's output while the agent is down.
     */
    ContainerCreateRequest logging(DockerTaskConfig logging) throws IOException {
        String requested = logging.text(logging.find("type") == null ? "driver" : "type");
        Map<String, String> settings = logging.pairs("config");
        String type = !requested.isEmpty() ? requested : settings.isEmpty() ? defaultLogging() : JSON_FILE;
        if (type.equals(JSON_FILE)) {
            settings.putIfAbsent("max-size", "10m");
            settings.putIfAbsent("max-file", "2");
        }
        hostConfig.putObject("LogConfig").put("Type", type).set("Config", Json.MAPPER.valueToTree(settings));
        return this;
    }

    /**
     * Sets the addresses and aliases from a task's config. They apply only if the task names a {@code network_mode}.
     */
    ContainerCreateRequest endpoint(DockerTaskConfig config) {
        if (config.find("network_mode") == null) {
            return this;
        }
        Map.of("ipv4_address", "IPv4Address", "ipv6_address", "IPv6Address").forEach((key, field) -> {
            if (config.find(key) != null) {
                endpoint().withObjectProperty("IPAMConfig").put(field, config.text(key));
            }
        });
        config.texts("network_aliases")
                .forEach(alias -> endpoint().withArrayProperty("Aliases").add(alias));
        return this;
    }

    /** API 1.44 moved the MAC address to the network's endpoint, and 1.52 takes it nowhere else. */
    ContainerCreateRequest macAddress(String address) throws IOException {
        if (!address.isEmpty()) {
            String version = engine.json("/version").path("ApiVersion").stringValue("");
            boolean moved = RemoteApiVersion.parseConfigWithDefault(version).isGreaterOrEqual(MAC_ON_ENDPOINT);
            (moved ? endpoint() : body).put("MacAddress", address);
        }
        return this;
    }

    /** Adds volumes as text, with options that docker-java does not know. */
    ContainerCreateRequest binds(List<String> binds) {
        binds.forEach(bind -> hostConfig.withArrayProperty("Binds").add(bind));
        return this;
    }

    /** Creates the container, and returns its ID. */
    String create() throws IOException {
        return engine.json("POST", "/containers/create?name=" + name, Json.bytes(body))
                .path("Id")
                .stringValue(name);
    }

    private ObjectNode endpoint() {
        if (Set.of("", "default").contains(hostConfig.path("NetworkMode").stringValue(""))) {
            hostConfig.put("NetworkMode", "bridge");
        }
        return body.withObjectProperty("NetworkingConfig")
                .withObjectProperty("EndpointsConfig")
                .withObjectProperty(hostConfig.path("NetworkMode").stringValue());
    }

    /** The engine's default logging driver, unless that would leave the task with no log at all. */
    private String defaultLogging() throws IOException {
        try {
            String chosen = engine.json("/info").path("LoggingDriver").stringValue("");
            return Set.of("", "none").contains(chosen) ? JSON_FILE : chosen;
        } catch (DockerEngineClient.EngineRefusedException _) {
            return JSON_FILE; // A proxy in front of the engine may hide its settings.
        }
    }
}
