package dev.steppe.gateway.access;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.OpenStreamReauthorizer;
import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.guard.AuthorizationRequest;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.stereotype.Component;

/** Has a scheduler check the caller's token, for the requests that the gateway or an agent serves. */
@Component
public final class SchedulerBackedAuthorizer {
    private final FailoverSchedulerClient schedulers;
    private final AclMode acl;

    SchedulerBackedAuthorizer(FailoverSchedulerClient schedulers, AclMode acl) {
        this.schedulers = schedulers;
        this.acl = acl;
    }

    /** Adds the user's token and address to a call that is made under the gateway's own credential. */
    public static InternalHttpRequest onBehalfOf(HttpServletRequest request, InternalHttpRequest call) {
        CallerTokenAndAddressHeaders.forwardingHeaders(request).forEach(call::header);
        return call.header(CallerTokenAndAddressHeaders.TOKEN_HEADER, CallerTokenAndAddressHeaders.secret(request));
    }

    public void authorize(HttpServletRequest request) {
        if (acl.on()) {
            schedulers.send(authorizationCall(AuthorizationRequest.AUTHORIZE, request));
        }
    }

    /** A watch for a stream that is already authorized. It keeps no reference to the request, so it can outlive it. */
    public OpenStreamReauthorizer watchStream(HttpServletRequest request) {
        return new OpenStreamReauthorizer(
                schedulers,
                authorizationCall(AuthorizationRequest.WATCH, request).parkedFor(AuthorizationRequest.WATCH_TIME));
    }

    private static InternalHttpRequest authorizationCall(String route, HttpServletRequest request) {
        AuthorizationRequest call = new AuthorizationRequest(
                request.getMethod(), request.getRequestURI(), requireNonNullElse(request.getQueryString(), ""));
        return onBehalfOf(request, InternalHttpRequest.post(route, call).idempotent());
    }
}
