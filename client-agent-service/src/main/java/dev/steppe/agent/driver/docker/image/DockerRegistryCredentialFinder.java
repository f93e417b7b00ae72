package dev.steppe.agent.driver.docker.image;

import com.github.dockerjava.api.model.AuthConfig;
import dev.steppe.model.Problems;
import dev.steppe.model.job.ImageReference;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Finds registry credentials in the node's Docker {@code config.json}. The file is read at each pull, since tokens
 * expire.
 */
record DockerRegistryCredentialFinder(
        String driver, @Nullable Path directory) {
    /** The key under which {@code docker login} stores Docker Hub's credentials. */
    private static final String HUB_ADDRESS = "https://index.docker.io/v1/";

    /**
     * Tries the registry's own credential helper, else the default helper, and then the stored logins. A public image
     * needs no credentials, so a failure is only passed to {@code onProblem}.
     */
    Optional<AuthConfig> find(String registry, Consumer<String> onProblem) throws InterruptedException {
        if (directory == null || !Files.exists(directory.resolve("config.json"))) {
            return Optional.empty();
        }
        String address = registry.equals(ImageReference.HUB) ? HUB_ADDRESS : registry;
        try {
            JsonNode config = Json.MAPPER.readTree(Files.readAllBytes(directory.resolve("config.json")));
            String helper = entry(config.path("credHelpers"), address)
                    .orElse(config.path("credsStore"))
                    .stringValue("");
            if (!helper.isEmpty()) {
                try {
                    return Optional.of(new DockerCredentialHelper(helper, directory).get(address));
                } catch (IOException e) {
                    onProblem.accept(
                            "the credential helper " + Problems.quote(helper) + " gave no login: " + e.getMessage());
                }
            }
            return entry(config.path("auths"), address)
                    .filter(stored -> !stored.isEmpty())
                    .map(stored -> login(stored).withRegistryAddress(address));
        } catch (IOException | JacksonException | IllegalArgumentException _) {
            // The parser's own message would quote the file, which holds secrets.
            onProblem.accept("the config.json in --" + driver + "-auth-dir is unreadable or malformed");
            return Optional.empty();
        }
    }

    /** A key may be a host or a URL. */
    private static Optional<JsonNode> entry(JsonNode table, String address) {
        return table.optional(address)
                .or(() -> table.propertyStream()
                        .filter(property ->
                                ImageReference.registryOf(property.getKey()).equals(ImageReference.registryOf(address)))
                        .map(Map.Entry::getValue)
                        .findFirst());
    }

    private static AuthConfig login(JsonNode stored) {
        byte[] decoded = Base64.getMimeDecoder().decode(stored.path("auth").stringValue(""));
        String[] pair = new String(decoded, StandardCharsets.UTF_8).split(":", 2);
        if (decoded.length > 0 && pair.length != 2) {
            throw new IllegalArgumentException("auth must hold USER:PASSWORD");
        }
        return new AuthConfig()
                .withUsername(
                        pair.length == 2 ? pair[0] : stored.path("username").stringValue(null))
                .withPassword(
                        pair.length == 2 ? pair[1] : stored.path("password").stringValue(null))
                .withIdentityToken(stored.path("identitytoken").stringValue(null))
                .withRegistrytoken(stored.path("registrytoken").stringValue(null));
    }
}
