package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.model.Version;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.agent.driver.docker.image.DockerImageManager;
import dev.steppe.agent.driver.docker.image.PauseContainerImage;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.springframework.util.StringUtils;

/** One engine of the node, with its images and what the node lets its containers do. */
public record ContainerEngine(
        DockerEngineClient client,
        DockerImageManager images,
        DockerPrivilegePolicy policy,
        DockerTestContainerProbe probe) {

    static ContainerEngine of(DockerEngineClient client, DockerImageManager images, DockerSettings settings) {
        return new ContainerEngine(
                client,
                images,
                new DockerPrivilegePolicy(client.driver(), settings),
                new DockerTestContainerProbe(client, images));
    }

    public Node.Driver fingerprint() {
        String title = StringUtils.capitalize(client.driver());
        if (!client.isPresent()) {
            client.forgetCapabilities();
            return new Node.Driver(false, false, "No " + title + " engine was found", Map.of());
        }
        try {
            Version version = client.call(
                    Duration.ofSeconds(20), docker -> docker.versionCmd().exec());
            Thread.startVirtualThread(client::retryPendingRemovals);
            String prefix = "driver." + client.driver() + ".";
            Map<String, String> attributes = new TreeMap<>();
            attributes.put(prefix + "version", String.valueOf(version.getVersion()));
            attributes.put(prefix + "os_type", String.valueOf(version.getOperatingSystem()));
            if (client.driver().equals(ContainerEngines.PODMAN)) {
                attributes.put(
                        prefix + "rootless",
                        String.valueOf(client.capabilities().rootless()));
            }
            if (policy.settings().privileged()) {
                attributes.put(prefix + "privileged.enabled", "true");
            }
            if (policy.settings().volumes()) {
                attributes.put(prefix + "volumes.enabled", "true");
            }
            Optional<String> failure = probe.failure();
            return new Node.Driver(
                    true, failure.isEmpty(), failure.orElse(Node.Driver.HEALTHY.healthDescription()), attributes);
        } catch (IOException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            client.forgetCapabilities();
            return new Node.Driver(true, false, "The " + title + " engine does not answer", Map.of());
        }
    }

    /** As {@link ContainerDnsConfig#hostAddress}, for either kind of engine. */
    Optional<String> hostAddress(String networkMode, List<DockerTaskConfig> configs) {
        try {
            if (!client.capabilities().podman()) {
                return ContainerDnsConfig.hostAddress(client, networkMode, configs);
            }
            return ContainerDnsConfig.namesServers(configs)
                    ? Optional.empty()
                    : PodmanBridge.gateway(this, networkMode);
        } catch (IOException _) {
            return Optional.empty(); // Creating the container fails in the same way, and says why.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }

    /** Makes sure that the pause container {@code name} runs. Its caller must keep others from doing so at once. */
    void ensurePauseContainer(String name, PauseRequest request) throws IOException, InterruptedException {
        Optional<InspectContainerResponse> found = client.inspect(name);
        if (found.filter(DockerEngineClient::isRunning).isPresent()) {
            return;
        }
        if (found.isPresent() && client.capabilities().podman()) {
            client.start(
                    name); // Podman removes no container whose network another has joined, even one that has ended.
            return;
        }
        String image = images.ensurePauseImage();
        client.remove(name);
        // Not interrupted when the allocation stops, or the container could appear after its removal.
        client.callUninterruptibly(docker -> {
            client.start(request.of(PauseContainerImage.container(docker, image).withName(name))
                    .create());
            return name;
        });
    }

    interface PauseRequest {
        ContainerCreateRequest of(CreateContainerCmd container) throws IOException;
    }
}
