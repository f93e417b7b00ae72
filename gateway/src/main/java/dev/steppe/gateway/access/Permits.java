package dev.steppe.gateway.access;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.client.Call;
import dev.steppe.kit.client.SchedulerClient;
import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.guard.UserCall;
import dev.steppe.kit.http.Visitors;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.stereotype.Component;

/** Asks a scheduler whether a request may be served that no scheduler will serve itself. */
@Component
public final class Permits {
    private final SchedulerClient schedulers;
    private final AclMode acl;

    Permits(SchedulerClient schedulers, AclMode acl) {
        this.schedulers = schedulers;
        this.acl = acl;
    }

    /** A call under the gateway's own credential that carries the user's token. */
    public static Call onBehalfOf(HttpServletRequest request, Call call) {
        Visitors.introduce(request).forEach(call::header);
        return call.header(Visitors.TOKEN_HEADER, Visitors.secret(request));
    }

    public void require(HttpServletRequest request) {
        if (acl.on()) {
            schedulers.send(question(UserCall.AUTHORIZE, request));
        }
    }

    /** For a stream that has been allowed. It stays of use once the request itself is over. */
    public Permit forStream(HttpServletRequest request) {
        return new Permit(schedulers, question(UserCall.WATCH, request).parkedFor(UserCall.WATCH_TIME));
    }

    private static Call question(String route, HttpServletRequest request) {
        UserCall call = new UserCall(
                request.getMethod(), request.getRequestURI(), requireNonNullElse(request.getQueryString(), ""));
        return onBehalfOf(request, Call.post(route, call).idempotent());
    }
}
