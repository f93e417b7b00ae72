package dev.steppe.agent.hooks.mesh;

import dev.steppe.model.job.Connect;
import dev.steppe.model.job.Sidecar;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;

/** Writes a sidecar's configuration. Its paths are as the proxy sees them, and the job's text in it has been validated. */
record HaproxyConfig(Sidecar sidecar, SidecarPorts ports, int memoryMb, boolean ipv6) {
    static final String FILE = "haproxy.cfg";
    static final String SOCKET = "admin.sock";
    static final String CERTIFICATE = "self.pem";
    static final String AUTHORITY = "ca.pem";
    static final String CALLERS = "callers.map";

    /** The tables that count refused connections: by the caller's name, and by the virtual address that was called. */
    static final String REFUSED_CALLERS = "refused-callers";

    static final String REFUSED_CALLS = "refused-calls";

    /** An idle connection costs about 60 kB. */
    private static final int CONNECTIONS_PER_MB = 12;

    private static final String GLOBAL = """
              nbthread 1
              no strict-limits
              mworker-max-reloads 20
              tune.ssl.cachesize 0
              ssl-default-bind-options ssl-min-ver TLSv1.3 no-tls-tickets
              ssl-default-server-options ssl-min-ver TLSv1.3 no-tls-tickets
              stats socket unix@/secrets/admin.sock mode 600 level admin

            defaults
              mode tcp
              balance roundrobin
              retries 5
              option redispatch 1
              option tcpka
              timeout connect 2s
              timeout client 1h
              timeout server 1h
              timeout http-request 10s

            backend refused-callers
              stick-table type string len 64 size 1000 expire 1h store conn_cnt

            backend refused-calls
              stick-table type ip size 1000 expire 1h store conn_cnt
              tcp-request content track-sc0 dst
              tcp-request content reject

            backend not-exposed
              mode http
              http-request return status 404
            """;

    private static final String ADMISSION = """
              tcp-request session set-var(sess.verdict) ssl_c_s_dn(CN),map_str(/secrets/callers.map)
              tcp-request session set-var(sess.verdict) str(*),map_str(/secrets/callers.map) unless { var(sess.verdict) -m found }
              tcp-request session accept if { var(sess.verdict) -m str true }
              tcp-request session track-sc0 ssl_c_s_dn(CN) table refused-callers
              tcp-request session reject
            """;

    static String inside(String file) {
        return "/secrets/" + file;
    }

    /** @throws IllegalArgumentException unless the host is an IP address */
    static String endpoint(String host, int port) {
        String address = InetAddress.ofLiteral(host).getHostAddress().split("%", 2)[0];
        return (address.contains(":") ? "[" + address + "]" : address) + ":" + port;
    }

    /** What follows a server's name, in the file and in {@code add server}. */
    static String server(String address, String service) {
        return "%s ssl crt %s ca-file %s verify required verifyhost %s no-ssl-reuse"
                .formatted(address, inside(CERTIFICATE), inside(AUTHORITY), service);
    }

    /** Changes only if the running proxy must reload, because its admin socket cannot make the change. */
    String digest(SidecarRoutes routes, String authority) {
        return UUID.nameUUIDFromBytes((render(routes, false) + authority).getBytes(StandardCharsets.UTF_8))
                .toString();
    }

    /** The proxy tells its {@code description} on request, and so which digest it runs. */
    String text(SidecarRoutes routes, String digest) {
        return "global\n  description " + digest + "\n" + render(routes, true);
    }

    private String render(SidecarRoutes routes, boolean withServers) {
        StringBuilder text = new StringBuilder(
                "  maxconn " + Math.clamp((long) memoryMb * CONNECTIONS_PER_MB, 64, 100_000) + "\n" + GLOBAL);
        addInbound(text);
        addExposed(text);
        List<Connect.Upstream> upstreams = sidecar.proxy().upstreams();
        for (int position = 0; position < upstreams.size(); position++) {
            String name = SidecarRoutes.upstreamName(position);
            text.append("\nfrontend to-%s\n  bind %s\n  default_backend %s\n"
                    .formatted(name, bindOf(upstreams.get(position)), name));
        }
        if (sidecar.proxy().transparentProxy() != null) {
            text.append("\nfrontend transparent\n  bind 127.0.0.1:%d\n  use_backend %%[dst]\n  default_backend %s\n"
                    .formatted(ports.outbound(), REFUSED_CALLS));
        }
        routes.backends().forEach((name, backend) -> {
            text.append("\nbackend %s # %s\n".formatted(name, backend.service()));
            if (withServers) {
                backend.servers()
                        .forEach((server, address) ->
                                text.append("  server %s %s\n".formatted(server, server(address, backend.service()))));
            }
        });
        return text.toString();
    }

    private void addInbound(StringBuilder text) {
        text.append("\nlisten inbound\n");
        addBinds(
                text,
                ports.inbound(),
                " ssl crt %s ca-file %s verify required".formatted(inside(CERTIFICATE), inside(AUTHORITY)));
        text.append(ADMISSION);
        if (ports.service() > 0) {
            // A task that is starting is given ten seconds to listen, since the caller can no longer try another.
            text.append("  no option redispatch\n  timeout connect 250ms\n  retries 40\n  server task %s\n"
                    .formatted(local(ports.service())));
        }
    }

    private void addExposed(StringBuilder text) {
        Map<Integer, List<Connect.ExposedPath>> byListener = sidecar.exposed().stream()
                .filter(path -> ports.listenerOf(path) != ports.targetOf(path))
                .collect(Collectors.groupingBy(ports::listenerOf, TreeMap::new, Collectors.toList()));
        byListener.forEach((port, paths) -> {
            text.append("\nfrontend exposed-%d\n  mode http\n".formatted(port));
            addBinds(text, port, "");
            text.append("  default_backend not-exposed\n");
            StringBuilder backends = new StringBuilder();
            for (int position = 0; position < paths.size(); position++) {
                Connect.ExposedPath path = paths.get(position);
                boolean http1 = path.protocol().isEmpty() || path.protocol().equalsIgnoreCase("http");
                text.append("  use_backend exposed-%d-%d if { path '%s' }\n".formatted(port, position, path.path()));
                backends.append("\nbackend exposed-%d-%d\n  mode http\n  retries 0\n  server task %s%s\n"
                        .formatted(port, position, local(ports.targetOf(path)), http1 ? "" : " proto h2"));
            }
            text.append(backends);
        });
    }

    private void addBinds(StringBuilder text, int port, String options) {
        text.append("  bind 0.0.0.0:%d%s\n".formatted(port, options));
        if (ipv6) {
            text.append("  bind [::]:%d v6only%s\n".formatted(port, options));
        }
    }

    private String local(int port) {
        String given = sidecar.proxy().localServiceAddress();
        return endpoint(given.isEmpty() ? "127.0.0.1" : given, port);
    }

    private static String bindOf(Connect.Upstream upstream) {
        String mode = upstream.localBindSocketMode();
        return upstream.localBindSocketPath().isEmpty()
                ? endpoint(upstream.bindAddress(), upstream.localBindPort())
                : "unix@" + upstream.localBindSocketPath() + " mode " + (mode.isEmpty() ? "0666" : mode);
    }
}
