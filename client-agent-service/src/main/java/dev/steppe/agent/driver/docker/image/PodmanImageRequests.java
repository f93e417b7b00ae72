package dev.steppe.agent.driver.docker.image;

import com.github.dockerjava.api.model.AuthConfig;
import com.github.dockerjava.core.DockerClientConfig;
import dev.steppe.agent.driver.docker.engine.DockerEngineClient;
import dev.steppe.agent.driver.docker.engine.EngineCapabilities;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Gets images through Podman's own API. Docker's knows no short-name aliases, no archives' names and no TLS switch. */
public record PodmanImageRequests(DockerEngineClient engine) {
    /** Loads an OCI or Docker archive, and returns the ID of the image {@code name} or, with none, of its first. */
    public String load(InputStream archive, long bytes, String name, DockerTaskConfig config)
            throws IOException, InterruptedException {
        List<JsonNode> reply = engine.post(
                EngineCapabilities.LIBPOD + "/images/load",
                Map.of(),
                archive,
                bytes,
                DockerImageManager.timeoutOf(config));
        String image = name.isEmpty() && !reply.isEmpty()
                ? reply.getLast().path("Names").path(0).stringValue("")
                : name;
        return engine.call(docker ->
                        String.valueOf(docker.inspectImageCmd(image).exec().getId()))
                .replaceFirst("^sha256:", "");
    }

    void pull(String image, DockerTaskConfig config, @Nullable AuthConfig credentials)
            throws IOException, InterruptedException {
        DockerTaskConfig auth = config.block("auth");
        String path = EngineCapabilities.LIBPOD + "/images/pull?quiet=true&reference="
                + URLEncoder.encode(image, StandardCharsets.UTF_8)
                + (auth.find("tls_verify") == null ? "" : "&tlsVerify=" + auth.flag("tls_verify"));
        Map<String, String> headers = credentials == null
                ? Map.of()
                : Map.of(
                        "X-Registry-Auth",
                        Base64.getUrlEncoder()
                                .encodeToString(DockerClientConfig.getDefaultObjectMapper()
                                        .writeValueAsBytes(credentials)));
        for (JsonNode report :
                engine.post(path, headers, InputStream.nullInputStream(), 0, DockerImageManager.timeoutOf(config))) {
            if (report.has("error")) {
                throw new IOException(report.path("error").asString());
            }
        }
    }
}
