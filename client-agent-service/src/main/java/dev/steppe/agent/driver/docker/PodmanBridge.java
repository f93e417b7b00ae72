package dev.steppe.agent.driver.docker;

import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HostConfig;
import dev.steppe.agent.driver.docker.engine.EngineCapabilities;
import dev.steppe.kit.client.InternalHttpRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import tools.jackson.databind.JsonNode;

/**
 * Finds the address at which Podman's containers reach the node. Podman has a bridge only while a container is on it, and
 * the agent can open its resolver only at an address that exists. So a pause container brings the bridge up for a moment.
 */
final class PodmanBridge {
    private static final Duration HOLD = Duration.ofSeconds(10);
    private static final ReentrantLock LOCK = new ReentrantLock();

    private PodmanBridge() {}

    /** Empty for a rootless bridge, which is not on the node, and for one where Podman answers names itself. */
    static Optional<String> gateway(ContainerEngine engine, String networkMode)
            throws IOException, InterruptedException {
        if (networkMode.equals("host")) {
            return Optional.of("127.0.0.1");
        }
        if (engine.client().capabilities().rootless() || !ContainerPortMapping.appliesTo(networkMode)) {
            return Optional.empty();
        }
        String name = Set.of("", "default", "bridge").contains(networkMode) ? "podman" : networkMode;
        JsonNode network = engine.client()
                .json(EngineCapabilities.LIBPOD + "/networks/" + InternalHttpRequest.segment(name) + "/json");
        String gateway = network.path("subnets").path(0).path("gateway").stringValue("");
        if (!network.path("driver").stringValue("").equals("bridge")
                || network.path("dns_enabled").asBoolean(false)
                || !gateway.matches("[\\d.]+")) {
            return Optional.empty();
        }
        LOCK.lockInterruptibly();
        try {
            if (!isLocal(gateway)) {
                hold(engine, name);
            }
            return isLocal(gateway) ? Optional.of(gateway) : Optional.empty();
        } finally {
            LOCK.unlock();
        }
    }

    private static void hold(ContainerEngine engine, String network) throws IOException, InterruptedException {
        String name = "steppe-bridge-" + network;
        engine.ensurePauseContainer(
                name,
                container -> new ContainerCreateRequest(
                        engine.client(),
                        container
                                .withLabels(ContainerLabels.TEMPORARY)
                                .withHostConfig(new HostConfig()
                                        .withNetworkMode(network)
                                        .withCapDrop(Capability.ALL))));
        CompletableFuture.delayedExecutor(HOLD.toMillis(), TimeUnit.MILLISECONDS, Thread::startVirtualThread)
                .execute(() -> engine.client().removeEventually(name));
    }

    private static boolean isLocal(String address) throws IOException {
        return NetworkInterface.getByInetAddress(InetAddress.ofLiteral(address)) != null;
    }
}
