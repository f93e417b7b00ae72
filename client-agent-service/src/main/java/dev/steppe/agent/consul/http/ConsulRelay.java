package dev.steppe.agent.consul.http;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.node.NodeSchedulerClient;
import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.client.HttpProxyRelay;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.InternalHttpResponse;
import dev.steppe.kit.guard.CrossOriginGuard;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.kit.http.RequestPathClassifier;
import dev.steppe.kit.http.ResponseWriter;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/** Passes a request to Consul's API on to a scheduler, as this node and with the caller's token. */
@Component
public final class ConsulRelay {
    private static final String TOKEN_PARAMETER = "token";
    private static final List<String> INDEX_HEADERS = List.of("Index", "KnownLeader", "LastContact");
    private static final List<String> KEPT_HEADERS = List.of(
            HttpHeaders.CONTENT_TYPE,
            HttpHeaders.RETRY_AFTER,
            ErrorCode.HEADER,
            "Content-Security-Policy",
            "X-Content-Type-Options");

    private final NodeSchedulerClient schedulers;
    private final LocalNodeDescription node;
    private final AdvertisedAddress address;

    ConsulRelay(NodeSchedulerClient schedulers, LocalNodeDescription node, AdvertisedAddress address) {
        this.schedulers = schedulers;
        this.node = node;
        this.address = address;
    }

    /** Sends the request on as it is, and its reply back. */
    public void relay(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String query = Stream.of(
                        requireNonNullElse(request.getQueryString(), "").split("&"))
                .filter(pair -> !pair.isEmpty() && !pair.startsWith(TOKEN_PARAMETER + "="))
                .collect(Collectors.joining("&"));
        InternalHttpRequest call = onBehalfOf(
                request, request.getMethod(), request.getRequestURI() + (query.isEmpty() ? "" : "?" + query));
        if (!RequestPathClassifier.isRead(request)) {
            call.body(RequestBodyReader.read(request));
        } else if (RequestPathClassifier.mayPark(request)) {
            call.parkedFor(HttpProxyRelay.MAX_PARK_TIME);
        }
        InternalHttpResponse opened;
        try {
            opened = schedulers.open(call);
        } catch (Refusal e) {
            if (e.kind() != Refusal.Kind.UNAVAILABLE || !RequestPathClassifier.isRead(request)) {
                throw e;
            }
            // Consul's clients try a read again after a 500 alone, and `consul lock` would give up its lock.
            ResponseWriter.text(response, HttpServletResponse.SC_INTERNAL_SERVER_ERROR, e.code(), e.getMessage());
            return;
        }
        try (InternalHttpResponse reply = opened) {
            response.setStatus(reply.status());
            INDEX_HEADERS.forEach(name -> response.setHeader("X-Consul-" + name, reply.header("X-Nomad-" + name)));
            KEPT_HEADERS.forEach(name -> response.setHeader(name, reply.header(name)));
            HttpProxyRelay.copyBody(reply, response);
        }
    }

    /** A call to {@code target}, which starts with {@code /v1/}, with the token of {@code request}'s caller. */
    public InternalHttpRequest onBehalfOf(HttpServletRequest request, String method, String target) {
        InternalHttpRequest call = schedulers.request(method, "consul" + target);
        CallerTokenAndAddressHeaders.forwardingHeaders(request).forEach(call::header);
        String host = request.getHeader(HttpHeaders.HOST);
        if (host != null && !isOwnName(CrossOriginGuard.hostOf(host))) {
            call.header(CrossOriginGuard.CALLERS_HOST, host);
        }
        String token = tokenOf(request);
        return token.isEmpty() ? call : call.header(CallerTokenAndAddressHeaders.TOKEN_HEADER, token);
    }

    /** No web page can have one of these names, so the scheduler need not check them. */
    private boolean isOwnName(String host) {
        return host.endsWith(".consul")
                || host.endsWith(".internal")
                || host.equalsIgnoreCase(address.host())
                || host.equalsIgnoreCase(node.current().name());
    }

    private static String tokenOf(HttpServletRequest request) {
        String inQuery = request.getQueryString() == null ? null : request.getParameter(TOKEN_PARAMETER);
        String token = Stream.concat(Stream.ofNullable(inQuery), Stream.ofNullable(request.getHeader("X-Consul-Token")))
                .filter(given -> !given.isBlank())
                .findFirst()
                .orElseGet(() -> CallerTokenAndAddressHeaders.secret(request))
                .strip();
        if (!token.chars().allMatch(letter -> letter > ' ' && letter <= '~')) {
            throw Refusal.forbidden("Permission denied: ACL token not found");
        }
        return token;
    }
}
