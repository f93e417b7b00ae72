package dev.steppe.agent.consul.catalog;

import dev.steppe.agent.discovery.check.ServiceAddress;
import dev.steppe.agent.discovery.external.ExternalCheck;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.protocol.ConsulJson;
import dev.steppe.model.protocol.ExternalService;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads the definition of a check that the agent is to run. */
final class ConsulCheckReader {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LEAST_DEREGISTER_AFTER = Duration.ofMinutes(1);

    private ConsulCheckReader() {}

    static ExternalCheck read(ConsulJson body, String id, String name, String serviceId) {
        ExternalService.requireName("a check's ID", id);
        ExternalService.requireName("a check's name", name);
        if (id.equals("serfHealth") || id.startsWith("_node_maintenance") || id.startsWith("_service_maintenance")) {
            throw invalid("the ID " + Problems.quote(id) + " is the agent's own");
        }
        if (!body.texts("Args").isEmpty()
                || !body.texts("ScriptArgs").isEmpty()
                || !body.text("Script").isEmpty()) {
            throw invalid("the agent runs no scripts for a caller; run it yourself and report to a TTL check");
        }
        Duration ttl = body.duration("TTL");
        Duration interval = body.duration("Interval");
        Duration timeout = body.duration("Timeout");
        String http = body.text("HTTP");
        String tcp = body.text("TCP");
        String grpc = body.text("GRPC");
        if (Stream.of(http, tcp, grpc).filter(target -> !target.isEmpty()).count() + (ttl.isZero() ? 0 : 1) != 1) {
            throw invalid("it needs exactly one of TTL, HTTP, TCP and GRPC");
        }
        if (ttl.isZero() == interval.isZero()) {
            throw invalid("Interval must be above 0 for HTTP, TCP and GRPC checks, and unset for a TTL");
        }
        String type = !ttl.isZero() ? ExternalCheck.TTL : !http.isEmpty() ? "http" : !tcp.isEmpty() ? "tcp" : "grpc";
        URI target = ttl.isZero()
                ? target(http.isEmpty() ? "http://" + tcp + grpc : http, !http.isEmpty())
                : URI.create("http://unused");
        String scheme = target.getScheme().toLowerCase(Locale.ROOT);
        Map<String, List<String>> header = new TreeMap<>(body.lists("Header"));
        if (!header.keySet().stream().allMatch(field -> field.matches("[\\w!#$%&'*+.^`|~-]+"))) {
            throw invalid("a name in Header has a character that HTTP does not allow");
        }
        if (target.getUserInfo() != null) {
            byte[] credentials = target.getUserInfo().getBytes(StandardCharsets.UTF_8);
            header.putIfAbsent(
                    "Authorization", List.of("Basic " + Base64.getEncoder().encodeToString(credentials)));
        }
        ServiceCheck probe = ExternalCheck.probeOf(type)
                .with()
                .interval(ttl.plus(interval))
                .timeout(timeout.isZero() ? DEFAULT_TIMEOUT : timeout)
                .protocol(scheme)
                .method(body.text("Method"))
                .path(target.getRawPath() + (target.getRawQuery() == null ? "" : "?" + target.getRawQuery()))
                .header(header)
                .body(body.text("Body"))
                .tlsServerName(body.text("TLSServerName"))
                .tlsSkipVerify(body.flag("TLSSkipVerify"))
                .grpcService(target.getPath().replaceFirst("^/", ""))
                .grpcUseTls(body.flag("GRPCUseTLS"))
                .successBeforePassing(body.number("SuccessBeforePassing", 0))
                .failuresBeforeCritical(body.number("FailuresBeforeCritical", 0))
                .build();
        int port = target.getPort() >= 0 ? target.getPort() : scheme.equals("https") ? 443 : 80;
        Duration after = body.duration("DeregisterCriticalServiceAfter");
        return new ExternalCheck(
                new CheckStatus(id, name, type, body.status("Status", ServiceHealth.CRITICAL), body.text("Notes"), ""),
                serviceId,
                probe,
                new ServiceAddress(target.getHost().replaceAll("[\\[\\]]", ""), port),
                after.isZero() ? after : Collections.max(List.of(after, LEAST_DEREGISTER_AFTER)));
    }

    private static URI target(String url, boolean http) {
        try {
            // As in Go, ":8080" is on this machine.
            URI target = new URI(url.replaceFirst("://:", "://localhost:")).parseServerAuthority();
            if (target.getHost() != null
                    && String.valueOf(target.getScheme()).matches("(?i)https?")
                    && target.getPort() <= 65_535
                    && (http || target.getPort() > 0)) {
                return target;
            }
        } catch (URISyntaxException _) {
            // Refused below, without the text, which may hold a password.
        }
        throw invalid(http ? "HTTP must be a URL such as http://10.0.0.5:8080/health" : "TCP and GRPC take HOST:PORT");
    }

    private static Refusal invalid(String why) {
        return Refusal.invalid("Invalid check: " + why);
    }
}
