package dev.steppe.gateway.relay;

import dev.steppe.kit.client.Relay;
import dev.steppe.kit.client.SchedulerClient;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Takes every public route that the gateway does not serve itself. Nothing outside {@code /v1} is ever passed on. */
@RestController
class RelayController {
    private final SchedulerClient schedulers;

    RelayController(SchedulerClient schedulers) {
        this.schedulers = schedulers;
    }

    @RequestMapping("/v1/**")
    void relay(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Relay.copy(schedulers.open(Relay.callFor(request)), response);
    }
}
