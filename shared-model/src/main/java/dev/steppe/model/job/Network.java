package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A network block, with its static and dynamic ports. */
@Withers
public record Network(
        String mode,
        String device,
        String cidr,
        String ip,
        String hostname,
        @JsonProperty("MBits") int megabits,
        @Nullable Dns dns,
        List<Port> reservedPorts,
        List<Port> dynamicPorts,

        @SinceFeatureVersion(2) @JsonProperty("CNI") @Nullable
        Cni cni)
        implements NetworkBuilder.With {

    public Network(
            String mode,
            String device,
            String cidr,
            String ip,
            String hostname,
            int megabits,
            @Nullable Dns dns,
            List<Port> reservedPorts,
            List<Port> dynamicPorts) {
        this(mode, device, cidr, ip, hostname, megabits, dns, reservedPorts, dynamicPorts, null);
    }

    /** A named port. {@code to} is the port inside the task: 0 for none, -1 for the same as outside. */
    public record Port(String label, int value, int to, String hostNetwork) {
        public static final String DEFAULT_HOST_NETWORK = "default";

        public Port {
            hostNetwork = hostNetwork.isEmpty() ? DEFAULT_HOST_NETWORK : hostNetwork;
        }
    }

    public record Dns(List<String> servers, List<String> searches, List<String> options) {}

    /** The arguments for the network's CNI plug-ins. */
    public record Cni(Map<String, String> args) {
        /** Plug-ins get all arguments in one variable, as {@code NAME=VALUE;NAME=VALUE}, which has no escapes. */
        public static final Pattern VALUE = Pattern.compile("[^;=\\p{Cntrl}]{0,1024}");
    }

    public List<Port> allPorts() {
        return Stream.concat(reservedPorts.stream(), dynamicPorts.stream()).toList();
    }
}
