package dev.steppe.gateway.relay;

import dev.steppe.kit.client.FailoverSchedulerClient;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Takes every public route that the gateway does not serve itself. No internal route is ever passed on. */
@RestController
class SchedulerProxyController {
    private final FailoverSchedulerClient schedulers;

    SchedulerProxyController(FailoverSchedulerClient schedulers) {
        this.schedulers = schedulers;
    }

    @RequestMapping({"/v1/**", "/.well-known/*"})
    void relay(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        schedulers.relay(request, response);
    }
}
