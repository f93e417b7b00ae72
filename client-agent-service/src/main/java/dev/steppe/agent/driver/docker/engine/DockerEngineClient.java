package dev.steppe.agent.driver.docker.engine;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.exception.ConflictException;
import com.github.dockerjava.api.exception.DockerException;
import com.github.dockerjava.api.exception.NotFoundException;
import com.github.dockerjava.api.model.AuthConfig;
import com.github.dockerjava.api.model.ContainerNetwork;
import com.github.dockerjava.core.DefaultDockerClientConfig;
import com.github.dockerjava.core.DockerClientConfig;
import com.github.dockerjava.core.DockerClientConfigDelegate;
import com.github.dockerjava.core.DockerClientImpl;
import com.github.dockerjava.zerodep.ZerodepDockerHttpClient;
import dev.steppe.agent.spi.driver.BlockingCallTimeout;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Calls one engine that speaks Docker's API, as Podman does too. The bean is the docker driver's. Every call but a stream has a deadline, and a failure carries the engine's message.
 */
@Component
public final class DockerEngineClient implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(DockerEngineClient.class);
    private static final String DEFAULT_SOCKET = "unix:///var/run/docker.sock";
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final String driver;
    private final URI endpoint;
    private final Set<String> pendingRemovals = ConcurrentHashMap.newKeySet();
    private @Nullable DockerClient client;
    private volatile @Nullable EngineCapabilities capabilities;

    /** The engine answered with an error status. */
    public static final class EngineRefusedException extends IOException {
        private static final long serialVersionUID = 1;

        public final int status;

        EngineRefusedException(int status, String reply) {
            super(messageIn(reply));
            this.status = status;
        }

        private static String messageIn(String reply) {
            try {
                return Json.MAPPER
                        .readTree(reply.substring(Math.max(0, reply.indexOf('{'))))
                        .path("message")
                        .stringValue(reply);
            } catch (JacksonException _) {
                return reply.strip();
            }
        }
    }

    public interface Request<T extends @Nullable Object> {
        T send(DockerClient docker) throws IOException, InterruptedException;
    }

    @Autowired
    DockerEngineClient(DockerSettings settings) {
        this("docker", endpointOf(settings));
    }

    public DockerEngineClient(String driver, URI endpoint) {
        this.driver = driver;
        this.endpoint = endpoint;
    }

    private static URI endpointOf(DockerSettings settings) {
        String chosen = Stream.of(settings.endpoint(), System.getenv("DOCKER_HOST"))
                .filter(candidate -> candidate != null && !candidate.isBlank())
                .findFirst()
                .orElse(DEFAULT_SOCKET);
        boolean usable = chosen.matches("unix:///[\\w./@+-]+|tcp://[\\w.\\[\\]:-]+:\\d{1,5}/?");
        if (!usable && chosen.equals(settings.endpoint()) && !chosen.equals("off")) {
            throw new StartupException(
                    "--docker-endpoint must be unix://PATH, tcp://HOST:PORT or off, but is " + Problems.quote(chosen));
        }
        return URI.create(usable ? chosen : "off");
    }

    /** The driver that uses this engine, whose name also begins its flags. */
    public String driver() {
        return driver;
    }

    public EngineCapabilities capabilities() throws IOException {
        EngineCapabilities known = capabilities;
        if (known == null) {
            known = EngineCapabilities.of(this);
            capabilities = known;
        }
        return known;
    }

    /** An engine that was away may come back with other settings. */
    public void forgetCapabilities() {
        capabilities = null;
    }

    /** Whether there may be an engine at all. A node without one never loads the client. */
    public boolean isPresent() {
        return "tcp".equals(endpoint.getScheme())
                || ("unix".equals(endpoint.getScheme()) && Files.exists(Path.of(endpoint.getPath())));
    }

    public <T extends @Nullable Object> T call(Request<T> request) throws IOException {
        try {
            return call(TIMEOUT, request);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    public <T extends @Nullable Object> T call(Duration timeout, Request<T> request)
            throws IOException, InterruptedException {
        DockerClient docker = client();
        try {
            return BlockingCallTimeout.run(timeout, () -> request.send(docker));
        } catch (DockerException e) {
            throw new EngineRefusedException(e.getHttpStatus(), String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            throw new IOException(requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }

    /** A call that an interrupt does not abandon. */
    public void callUninterruptibly(Request<?> request) throws IOException {
        CompletableFuture<Optional<IOException>> failure = CompletableFuture.supplyAsync(
                () -> {
                    try {
                        call(request);
                        return Optional.empty();
                    } catch (IOException e) {
                        return Optional.of(e);
                    }
                },
                Thread::startVirtualThread);
        if (failure.join().isPresent()) {
            throw failure.join().get();
        }
    }

    public void start(String container) throws IOException {
        call(docker -> docker.startContainerCmd(container).exec());
    }

    public Optional<InspectContainerResponse> inspect(String container) throws IOException {
        return call(docker -> {
            try {
                return Optional.of(docker.inspectContainerCmd(container).exec());
            } catch (NotFoundException _) {
                return Optional.empty();
            }
        });
    }

    /** Kills and removes a container with its anonymous volumes, if it is there. */
    public void remove(String container) throws IOException {
        call(docker -> {
            try {
                docker.removeContainerCmd(container)
                        .withForce(true)
                        .withRemoveVolumes(true)
                        .exec();
            } catch (NotFoundException | ConflictException _) {
                // The container is already removed, or is being removed.
            }
            return container;
        });
    }

    /** Removes a container now or, if the engine is away, as soon as it is back. */
    public void removeEventually(String container) {
        try {
            remove(container);
            pendingRemovals.remove(container);
        } catch (IOException e) {
            if (pendingRemovals.add(container)) {
                log.warn("Cannot remove container {} yet: {}", container, e.getMessage());
            }
        }
    }

    public void retryPendingRemovals() {
        pendingRemovals.forEach(this::removeEventually);
    }

    /** A call in raw JSON, for requests and replies with fields that docker-java's classes lack. */
    public JsonNode json(String method, String path, byte[] body) throws IOException {
        return call(_ -> {
            try (DockerEngineStream stream = stream(method, path, body)) {
                return Json.MAPPER.readTree(stream.body());
            }
        });
    }

    public JsonNode json(String path) throws IOException {
        return json("GET", path, new byte[0]);
    }

    /** A long POST whose body is streamed. Returns each JSON value of the reply. */
    public List<JsonNode> post(
            String path, Map<String, String> headers, InputStream body, long length, Duration timeout)
            throws IOException, InterruptedException {
        return call(timeout, _ -> {
            try (DockerEngineStream reply = new DockerEngineStream(endpoint, "POST " + path, headers, body, length)) {
                return Json.MAPPER
                        .readerFor(JsonNode.class)
                        .<JsonNode>readValues(reply.body())
                        .readAll();
            }
        });
    }

    public DockerEngineStream stream(String method, String path) throws IOException {
        return stream(method, path, new byte[0]);
    }

    public DockerEngineStream stream(String method, String path, byte[] body) throws IOException {
        requirePresent();
        return new DockerEngineStream(
                endpoint, method + " " + path, Map.of(), new ByteArrayInputStream(body), body.length);
    }

    public static boolean isRunning(InspectContainerResponse container) {
        return Boolean.TRUE.equals(container.getState().getRunning());
    }

    public static Optional<String> addressOf(InspectContainerResponse container) {
        return firstAddress(container, ContainerNetwork::getIpAddress);
    }

    public static Optional<String> ipv6AddressOf(InspectContainerResponse container) {
        return firstAddress(container, ContainerNetwork::getGlobalIPv6Address);
    }

    private static Optional<String> firstAddress(
            InspectContainerResponse container, Function<ContainerNetwork, @Nullable String> kind) {
        return Stream.ofNullable(container.getNetworkSettings().getNetworks())
                .flatMap(networks -> networks.values().stream())
                .map(kind)
                .filter(address -> address != null && !address.isEmpty())
                .findFirst();
    }

    @Override
    public synchronized void close() throws IOException {
        if (client != null) {
            client.close();
        }
    }

    private synchronized DockerClient client() throws IOException {
        requirePresent();
        if (client == null) {
            DockerClientConfig config = new DefaultDockerClientConfig.Builder()
                    .withDockerHost(endpoint.toString())
                    .build();
            client = DockerClientImpl.getInstance(
                    new DockerClientConfigDelegate(config) {
                        // docker-java's lookup of credentials refuses image names that the engine accepts.
                        @Override
                        public @Nullable AuthConfig effectiveAuthConfig(String image) {
                            return null;
                        }
                    },
                    new ZerodepDockerHttpClient.Builder().dockerHost(endpoint).build());
        }
        return client;
    }

    private void requirePresent() throws IOException {
        if (!isPresent()) {
            throw new IOException("no " + driver + " engine is at " + endpoint);
        }
    }
}
