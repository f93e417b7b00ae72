package dev.steppe.agent.driver.docker.image;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.PullImageCmd;
import com.github.dockerjava.api.exception.NotFoundException;
import com.github.dockerjava.api.model.AuthConfig;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.DockerEngineStream;
import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.ImageReference;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Makes sure that the engine has a task's image, and removes what it pulled once nothing has used it for a while. */
@Component
public final class DockerImageManager {
    private static final Logger log = LoggerFactory.getLogger(DockerImageManager.class);
    private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);

    private final DockerEngineClient engine;
    private final DockerSettings settings;
    /** When each image that this agent process pulled was last used. */
    private final Map<String, Instant> lastUsedByImage = new ConcurrentHashMap<>();

    private final ReentrantLock pauseImageLock = new ReentrantLock();

    public DockerImageManager(DockerEngineClient engine, DockerSettings settings) {
        this.engine = engine;
        this.settings = settings;
    }

    public static ImageReference referenceOf(DockerTaskConfig config) {
        return ImageReference.parse(config.text("image"))
                .orElseThrow(() -> new DockerTaskConfig.InvalidConfigException(
                        Problems.quote(config.text("image")) + " is not the name of an image; " + ImageReference.FORM));
    }

    public void ensureImage(DockerTaskConfig config, TaskDirectory directory, Consumer<String> progress)
            throws IOException, InterruptedException {
        String image = referenceOf(config).text();
        lastUsedByImage.computeIfPresent(image, (_, _) -> Instant.now());
        if (config.find("load") != null) {
            load(config, directory);
            return;
        }
        boolean present = isPresent(image);
        if (present && !config.flag("force_pull") && !image.endsWith(":latest")) {
            return;
        }
        progress.accept("Downloading image");
        try {
            pull(config);
        } catch (IOException e) {
            if (!present || config.flag("force_pull")) {
                throw new IOException("Failed to pull `" + image + "`: " + e.getMessage(), e);
            }
            progress.accept("Using the node's copy of the image, as the pull failed: " + e.getMessage());
        }
        if (!present) {
            lastUsedByImage.put(image, Instant.now());
        }
    }

    public String ensurePauseImage() throws IOException, InterruptedException {
        String image = requireNonNullElse(
                settings.pauseImage(), PauseContainerImage.REPOSITORY + ":" + PauseContainerImage.TAG);
        pauseImageLock.lockInterruptibly();
        try {
            if (isPresent(image)) {
                return image;
            }
            if (settings.pauseImage() != null) {
                pull(new DockerTaskConfig(Map.of("image", image)));
            } else {
                engine.call(docker -> {
                    byte[] files =
                            PauseContainerImage.files(docker.versionCmd().exec().getArch());
                    try (DockerEngineStream reply =
                            engine.stream("POST", "/images/create?fromSrc=-&repo=" + image, files)) {
                        return reply.body().readAllBytes();
                    }
                });
            }
            return image;
        } finally {
            pauseImageLock.unlock();
        }
    }

    /** Called when a container of this image is removed. Schedules the image's removal if this agent pulled it. */
    public void release(String image) {
        Instant now = Instant.now();
        if (settings.imageDelay().isPositive() && lastUsedByImage.replace(image, now) != null) {
            Thread.startVirtualThread(() -> removeIfUnwantedSince(image, now));
        }
    }

    private void removeIfUnwantedSince(String image, Instant since) {
        try {
            Thread.sleep(settings.imageDelay());
            if (since.equals(lastUsedByImage.get(image))) {
                // Without force, the engine keeps an image that any container has.
                engine.call(docker -> docker.removeImageCmd(image).exec());
                lastUsedByImage.remove(image, since);
            }
        } catch (IOException | InterruptedException e) {
            log.debug("Keeping image {}: {}", image, e.getMessage());
        }
    }

    private boolean isPresent(String image) throws IOException {
        return engine.call(docker -> {
            try {
                return docker.inspectImageCmd(image).exec() != null;
            } catch (NotFoundException _) {
                return false;
            }
        });
    }

    private void pull(DockerTaskConfig config) throws IOException, InterruptedException {
        ImageReference image = referenceOf(config);
        DockerTaskConfig auth = config.block("auth");
        List<String> credentialProblems = new ArrayList<>();
        Optional<AuthConfig> credentials = auth.find("username") == null && auth.find("password") == null
                ? new DockerRegistryCredentialFinder(engine.driver(), settings.authDir())
                        .find(image.registry(), credentialProblems::add)
                : Optional.of(new AuthConfig()
                        .withUsername(auth.text("username"))
                        .withPassword(auth.text("password"))
                        .withEmail(auth.text("email"))
                        .withRegistryAddress(auth.text("server_address")));
        try {
            pull(image.text(), config, credentials.orElse(null));
        } catch (IOException e) {
            if (credentials.isEmpty() || !config.flag("auth_soft_fail")) {
                throw credentialProblems.isEmpty()
                        ? e
                        : new IOException(e.getMessage() + "; " + String.join("; ", credentialProblems), e);
            }
            pull(image.text(), config, null);
        }
    }

    private void pull(String image, DockerTaskConfig config, @Nullable AuthConfig credentials)
            throws IOException, InterruptedException {
        if (engine.driver().equals("podman")) {
            new PodmanImageRequests(engine).pull(image, config, credentials);
            return;
        }
        engine.call(timeoutOf(config), docker -> {
            PullImageCmd pull = docker.pullImageCmd(image);
            try (ImagePullCallback outcome =
                    (credentials == null ? pull : pull.withAuthConfig(credentials)).exec(new ImagePullCallback())) {
                outcome.await();
                return image;
            }
        });
    }

    private void load(DockerTaskConfig config, TaskDirectory directory) throws IOException, InterruptedException {
        try (ConfinedTaskFileAccess files = new ConfinedTaskFileAccess(directory);
                InputStream archive = files.open(files.locate("local/" + config.text("load")))) {
            engine.call(
                    timeoutOf(config), docker -> docker.loadImageCmd(archive).exec());
        }
    }

    static Duration timeoutOf(DockerTaskConfig config) {
        return Durations.parse(config.text("image_pull_timeout")).orElse(DEFAULT_TIMEOUT);
    }
}
