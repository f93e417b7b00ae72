package dev.steppe.agent.hooks.artifact;

import dev.steppe.gotemplate.sockaddr.IpNetwork;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses a proxy by {@code HTTP_PROXY}, {@code HTTPS_PROXY} and {@code NO_PROXY}, which the JDK does not read. */
final class EnvironmentProxySelector extends ProxySelector {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");

    static {
        // The JDK otherwise drops the proxy's password from a request for a tunnel.
        System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
    }

    private final Map<String, String> variables;

    EnvironmentProxySelector(Map<String, String> variables) {
        this.variables = variables;
    }

    Optional<URI> proxyFor(URI url) throws IOException {
        String name = url.getScheme().toUpperCase(Locale.ROOT) + "_PROXY";
        String value = variable(name);
        if (value.isEmpty() || isExempt(url)) {
            return Optional.empty();
        }
        try {
            URI proxy = new URI(value.contains("://") ? value : "http://" + value);
            if (proxy.getHost() != null && proxy.getScheme().equalsIgnoreCase("http")) {
                return Optional.of(proxy);
            }
        } catch (URISyntaxException _) {
            // Refused below, since the parser's message would show any password.
        }
        throw new IOException("the agent's " + name + " must be of the form http://[user:password@]host:port");
    }

    @Override
    public List<Proxy> select(URI url) {
        try {
            return List.of(proxyFor(url)
                    .map(proxy -> InetSocketAddress.createUnresolved(proxy.getHost(), portOf(proxy)))
                    .map(address -> new Proxy(Proxy.Type.HTTP, address))
                    .orElse(Proxy.NO_PROXY));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void connectFailed(URI url, SocketAddress proxy, IOException failure) {}

    private String variable(String name) {
        String value = variables.getOrDefault(name, "");
        return (value.isEmpty() ? variables.getOrDefault(name.toLowerCase(Locale.ROOT), "") : value).strip();
    }

    private boolean isExempt(URI url) {
        String host = url.getHost().toLowerCase(Locale.ROOT);
        return Stream.of(("localhost,127.0.0.0/8,::1," + variable("NO_PROXY"))
                        .toLowerCase(Locale.ROOT)
                        .split(",", -1))
                .map(String::strip)
                .anyMatch(entry -> {
                    Matcher withPort = HOST_AND_PORT.matcher(entry);
                    return withPort.matches()
                            ? Integer.parseInt(withPort.group(2)) == portOf(url) && covers(withPort.group(1), host)
                            : covers(entry, host);
                });
    }

    /** An entry is {@code *}, an address, a network, or a domain with its subdomains; after a dot, only those. */
    private static boolean covers(String entry, String host) {
        try {
            return IpNetwork.parse(entry).contains(IpNetwork.parse(host));
        } catch (IllegalArgumentException _) {
            String domain = entry.replaceFirst("^\\*?\\.?", ".");
            return entry.equals("*") || entry.equals(host) || (!entry.isEmpty() && host.endsWith(domain));
        }
    }

    private static int portOf(URI url) {
        return url.getPort() >= 0 ? url.getPort() : url.getScheme().equalsIgnoreCase("https") ? 443 : 80;
    }
}
