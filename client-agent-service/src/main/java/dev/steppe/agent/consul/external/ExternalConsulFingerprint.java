package dev.steppe.agent.consul.external;

import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.model.node.Node;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/** Shows that the node's services reach a real Consul, which {@code steppe cut-over} looks for. */
@Component
record ExternalConsulFingerprint(ExternalConsulSettings settings) implements NodeFingerprintHook {
    @Override
    public UnaryOperator<Node> fingerprint() {
        return node -> {
            if (!settings.isOn()) {
                return node;
            }
            Map<String, String> attributes = new TreeMap<>(node.attributes());
            attributes.put("consul.external", "true");
            return node.withAttributes(attributes);
        };
    }
}
