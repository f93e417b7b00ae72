package dev.steppe.agent.driver.docker.engine;

import static java.util.Objects.requireNonNullElse;

import com.sun.security.auth.module.UnixSystem;
import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe.podman")
public record PodmanSettings(
        @Flag(
                "The node's own Podman service, as unix://PATH, or \"off\". Default: CONTAINER_HOST, else the usual socket of the agent's user.")
        @Nullable
        String endpoint,

        @Flag("A further Podman service, which a task names in its socket key: NAME=unix://PATH.") @DefaultValue
        Map<String, String> socket,

        @Flag("Lets containers be privileged, use devices, and share the host's or another container's namespaces.")
        boolean privileged,

        @Flag("Lets containers mount the host's paths, and load images from them.")
        boolean volumes,

        @Flag("Capabilities that containers may add to the default ones, or \"all\".") @DefaultValue
        List<String> capabilities,

        @Flag("The SELinux label, z or Z, for a task's directories and the volumes within them.") @DefaultValue("")
        String selinuxLabel,

        @Flag("A directory with a config.json that holds the node's registry logins.") @Nullable
        Path authDir,

        @Flag("An image that only waits, to hold a shared network. Default: one that the agent builds.") @Nullable
        String pauseImage,

        @Flag("How long an image that the agent pulled is kept after its last container; 0 keeps it for ever.")
        @DefaultValue("3m")
        Duration imageDelay) {

    /** The socket of a task that names none. */
    public static final String DEFAULT_SOCKET = "default";

    public PodmanSettings {
        if (!Set.of("", "z", "Z").contains(selinuxLabel)) {
            throw new StartupException("--podman-selinux-label must be z or Z, but is " + Problems.quote(selinuxLabel));
        }
    }

    /** Each service's endpoint, by its name. */
    public Map<String, URI> endpoints() {
        Map<String, URI> all = new TreeMap<>();
        all.put(DEFAULT_SOCKET, endpoint == null ? usualEndpoint() : parse("--podman-endpoint", endpoint));
        socket.forEach((name, value) -> {
            if (!name.matches("[\\w-]{1,64}") || (name.equals(DEFAULT_SOCKET) && endpoint != null)) {
                throw new StartupException("--podman-socket " + Problems.quote(name)
                        + " needs a name of letters, digits, _ and -, and \"default\" is --podman-endpoint's");
            }
            all.put(name, parse("--podman-socket " + name, value));
        });
        return all;
    }

    /** These settings, for the code that the two drivers share. */
    public DockerSettings asDocker() {
        return new DockerSettings(
                endpoint, privileged, volumes, capabilities, List.of(), authDir, pauseImage, imageDelay);
    }

    private static URI usualEndpoint() {
        long user = new UnixSystem().getUid();
        String runtime = user == 0 ? "/run" : requireNonNullElse(System.getenv("XDG_RUNTIME_DIR"), "/run/user/" + user);
        return socketAt(requireNonNullElse(
                        System.getenv("CONTAINER_HOST"), "unix://" + runtime + "/podman/podman.sock"))
                .orElse(URI.create("off"));
    }

    private static URI parse(String flag, String text) {
        return text.equals("off")
                ? URI.create(text)
                : socketAt(text)
                        .orElseThrow(() -> new StartupException(
                                flag + " must be unix://PATH or off, but is " + Problems.quote(text)));
    }

    /** Nomad's users often write {@code unix://run/...}, with two slashes. */
    private static Optional<URI> socketAt(String text) {
        return Optional.of(text)
                .filter(it -> it.matches("unix://[\\w./@+-]+"))
                .map(it -> URI.create(it.replaceFirst("^unix:/+", "unix:///")));
    }
}
