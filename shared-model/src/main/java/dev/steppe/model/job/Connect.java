package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Default;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A service's {@code connect} block. It is stored as JSON, in {@link Service#connect}. */
public record Connect(
        @JsonProperty("Native") boolean isNative,
        Map<String, Object> gateway,
        @Nullable SidecarService sidecarService,
        @Nullable SidecarTask sidecarTask) {

    /** @param port the label of the sidecar's own port, if it is not to get a dynamic one */
    public record SidecarService(
            String port,
            List<String> tags,
            Map<String, String> meta,
            @JsonProperty("DisableDefaultTCPCheck") boolean disableDefaultTcpCheck,
            @Default("{}") Proxy proxy) {}

    public record Proxy(
            String localServiceAddress,
            int localServicePort,
            List<Upstream> upstreams,
            @Nullable TransparentProxy transparentProxy,
            @Default("{}") Expose expose,
            Map<String, Object> config) {}

    /** A port in the group's network that leads to another service. */
    public record Upstream(
            String destinationName,
            String destinationNamespace,
            String destinationPartition,
            String destinationPeer,
            String destinationType,
            String datacenter,
            String localBindAddress,
            int localBindPort,
            String localBindSocketPath,
            String localBindSocketMode,
            @Default("{}") MeshGateway meshGateway,
            Map<String, Object> config) {

        public String destination() {
            return destinationName.toLowerCase(Locale.ROOT);
        }

        public String bindAddress() {
            return localBindAddress.isEmpty() ? "127.0.0.1" : localBindAddress;
        }
    }

    public record MeshGateway(String mode) {}

    public record Expose(List<ExposedPath> paths) {}

    /**
     * An HTTP path that anyone may call, without a certificate.
     *
     * @param localPathPort 0 for the service's own port
     * @param listenerPort a port's label
     */
    public record ExposedPath(String path, String protocol, int localPathPort, String listenerPort) {}

    /** What the job changes about the task that runs the sidecar. */
    public record SidecarTask(
            String name,
            String driver,
            String user,
            Map<String, Object> config,
            Map<String, String> env,
            Map<String, String> meta,
            Map<String, Object> resources,
            Map<String, Object> logConfig,
            @Nullable Duration killTimeout,
            @Nullable Duration shutdownDelay,
            String killSignal) {}

    public static Connect read(Service service, Problems problems) {
        return JsonInput.read(Json.MAPPER.valueToTree(service.connect()), Connect.class, problems);
    }
}
