package dev.steppe.kit;

import dev.steppe.kit.client.ServerAddressParser;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.ApplicationListener;

/**
 * The address at which other services reach this one. The port is known once the web server has started, which is
 * before any default-phase lifecycle bean starts.
 */
public final class AdvertisedAddress implements ApplicationListener<WebServerInitializedEvent> {
    private final InetAddress bound;
    private final URI advertised;
    private volatile int port;

    public AdvertisedAddress(ServerSettings settings) {
        this.port = settings.port();
        try {
            this.bound = InetAddress.getByName(settings.bind());
        } catch (UnknownHostException e) {
            throw new StartupException("--bind names an unknown address: " + Problems.quote(settings.bind()), e);
        }
        String advertise = settings.advertise();
        this.advertised = ServerAddressParser.parse(
                "--advertise", advertise == null || advertise.isEmpty() ? reachableHost(bound) : advertise);
    }

    @Override
    public void onApplicationEvent(WebServerInitializedEvent event) {
        port = event.getWebServer().getPort();
    }

    public String host() {
        return advertised.getHost();
    }

    /** The port that this service listens on. */
    public int port() {
        if (port == 0) {
            throw new IllegalStateException("the port is not open yet");
        }
        return port;
    }

    public String hostPort() {
        return host() + ":" + (advertised.getPort() > 0 ? advertised.getPort() : port());
    }

    /** Whether this service listens on a loopback address, and tells others to reach it there. */
    public boolean isLoopback() {
        return bound.isLoopbackAddress() && host().equals(reachableHost(bound));
    }

    InetAddress bound() {
        return bound;
    }

    private static String reachableHost(InetAddress bound) {
        try {
            String host = (bound.isAnyLocalAddress() ? InetAddress.getLocalHost() : bound).getHostAddress();
            return host.contains(":") ? "[" + host + "]" : host;
        } catch (UnknownHostException e) {
            throw new StartupException("this machine's own name does not resolve; set --advertise", e);
        }
    }
}
