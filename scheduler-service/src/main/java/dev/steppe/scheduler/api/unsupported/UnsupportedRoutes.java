package dev.steppe.scheduler.api.unsupported;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers 501 with the route's name and what to do instead, where a 404 would suggest a missing object. */
@RestController
public final class UnsupportedRoutes {
    @RequestMapping("/v1/operator/license")
    void enterprise(HttpServletRequest request) {
        refuse(request, "it is a Nomad Enterprise only endpoint");
    }

    @RequestMapping({"/v1/operator/autopilot/configuration", "/v1/agent/join", "/v1/agent/force-leave"})
    void consensus(HttpServletRequest request) {
        refuse(
                request,
                "Steppe has no gossip, and removes no server unasked; add one with `steppe server --join`, and remove one with `steppe operator raft remove-peer`");
    }

    @RequestMapping({"/v1/agent/servers", "/v1/agent/schedulers/**"})
    void settings(HttpServletRequest request) {
        refuse(request, "this is a setting that a service is started with; see its --help");
    }

    @RequestMapping({"/v1/agent/monitor", "/v1/agent/host", "/v1/agent/pprof/**"})
    void diagnostics(HttpServletRequest request) {
        refuse(request, "read the service's own log, and profile it with jcmd");
    }

    private void refuse(HttpServletRequest request, String why) {
        throw new Refusal(
                Refusal.Kind.UNSUPPORTED,
                request.getMethod() + " " + Problems.quote(request.getRequestURI()) + " is not supported: " + why);
    }
}
