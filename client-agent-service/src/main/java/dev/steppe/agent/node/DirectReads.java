package dev.steppe.agent.node;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.TlsSettings;
import dev.steppe.model.node.Node;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/**
 * Whether this agent serves users' reads itself, and so shows its address as the node's {@code HTTPAddr}. Elsewhere than
 * on loopback an operator must ask for it, since clients then send their tokens to the node.
 */
@Component
public final class DirectReads {
    private static final Pattern ROUTES =
            Pattern.compile("/v1/client/(fs/[a-z]+/[\\w-]+|allocation/[\\w-]+/stats|stats)");

    private final AdvertisedAddress address;
    private final boolean enabled;

    DirectReads(DirectReadSettings settings, TlsSettings tls, AdvertisedAddress address) {
        this.address = address;
        this.enabled = requireNonNullElse(settings.directReads(), tls.dir() == null && address.isLoopback());
        if (enabled && tls.dir() != null) {
            throw new StartupException(
                    "--direct-reads cannot go with --tls-dir, under which an agent accepts only the cluster's own services; leave it out");
        }
    }

    /** The node, marked with its address if users may dial it. */
    public Node advertise(Node node) {
        Map<String, String> attributes = new TreeMap<>(node.attributes());
        if (enabled) {
            attributes.put(Node.DIRECT_ADDRESS, address.hostPort());
        }
        return node.withAttributes(attributes);
    }

    /** The Host header must be the advertised address, or a web page could point a name of its own at this agent. */
    public boolean serves(HttpServletRequest request) {
        return enabled
                && request.getMethod().equals("GET")
                && ROUTES.matcher(request.getRequestURI()).matches()
                && address.hostPort().equalsIgnoreCase(request.getHeader(HttpHeaders.HOST));
    }
}
