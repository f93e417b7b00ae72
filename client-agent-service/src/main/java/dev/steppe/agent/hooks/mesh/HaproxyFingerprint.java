package dev.steppe.agent.hooks.mesh;

import dev.steppe.agent.hooks.network.NetworkCommand;
import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;

/** Advertises the node's HAProxy, if it can add servers while it runs and verify them. */
@Component
final class HaproxyFingerprint implements NodeFingerprintHook {
    private static final Pattern VERSION = Pattern.compile("HAProxy version ((\\d{1,3})\\.(\\d{1,3})[\\d.]*)");

    private volatile String version = "";

    @Override
    public UnaryOperator<Node> fingerprint() {
        version = !NetworkCommand.isInstalled("haproxy") ? "" : version.isEmpty() ? detect() : version;
        String found = version;
        return node -> {
            if (found.isEmpty()) {
                return node;
            }
            Map<String, String> attributes = new TreeMap<>(node.attributes());
            attributes.put(Sidecar.PROXY_VERSION, found);
            return node.withAttributes(attributes);
        };
    }

    private static String detect() {
        try {
            Matcher found = VERSION.matcher(NetworkCommand.run("haproxy", List.of("haproxy", "-v"), Map.of(), "")
                    .output());
            return found.find() && Integer.parseInt(found.group(2)) * 1000 + Integer.parseInt(found.group(3)) >= 2006
                    ? found.group(1)
                    : "";
        } catch (IOException _) {
            return "";
        }
    }
}
