package dev.steppe.gateway.scaling;

import dev.steppe.kit.client.FailoverSchedulerClient;
import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.scaling.ScalingRequest;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

/**
 * The first step of a scaling request. It refuses a request that is malformed or whose {@code JobModifyIndex} is already
 * stale, and passes any other to a scheduler with its body unchanged.
 *
 * <p>The check here only saves the scheduler's single writer some work. The job can change between the check and the
 * write, so the writer checks the index again, and its answer is final. The controller caches nothing, and repeats a
 * write only as {@link FailoverSchedulerClient} does: when the write provably did not apply.
 */
@RestController
class ScalingController {
    private static final List<String> SCOPE_PARAMETERS = List.of("namespace", "region");
    private static final List<String> TOKEN_HEADERS = List.of("X-Nomad-Token", HttpHeaders.AUTHORIZATION);

    private final FailoverSchedulerClient schedulers;

    /** The one field of a job's scaling status that matters here. */
    record CurrentIndex(long jobModifyIndex) {}

    ScalingController(FailoverSchedulerClient schedulers) {
        this.schedulers = schedulers;
    }

    @RequestMapping(
            path = "/v1/job/{id}/scale",
            method = {RequestMethod.POST, RequestMethod.PUT})
    void scale(
            @PathVariable String id, @RequestBody byte[] body, HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        ScalingRequest scaling = JsonInput.read(body, ScalingRequest.class);
        scaling.validate(id);
        if (scaling.indexCheck().enforced()) {
            refuseIfStale(scaling.indexCheck(), request);
        }
        schedulers.relay(request, response);
    }

    /** A job's index only grows, so a lower expected index can never match. A higher one is left to the writer. */
    private void refuseIfStale(IndexCheck check, HttpServletRequest request) {
        long current;
        try {
            current = schedulers
                    .call(scalingStatusCall(request), CurrentIndex.class)
                    .jobModifyIndex();
        } catch (Refusal refusal) {
            if (refusal.kind() == Refusal.Kind.UNAVAILABLE) {
                throw refusal;
            }
            return; // For example, the job is missing, or the caller may scale it but not read it. The writer decides.
        }
        if (check.expected() < current) {
            check.verify(current);
        }
    }

    /** Reads with the caller's rights and not the gateway's, so a conflict reveals nothing that the caller may not see. */
    private static InternalHttpRequest scalingStatusCall(HttpServletRequest request) {
        InternalHttpRequest call =
                InternalHttpRequest.get(request.getRequestURI()).as(InternalCallAuthHeaders.none());
        CallerTokenAndAddressHeaders.forwardingHeaders(request).forEach(call::header);
        for (String name : SCOPE_PARAMETERS) {
            Optional.ofNullable(request.getParameter(name)).ifPresent(value -> call.query(name, value));
        }
        for (String name : TOKEN_HEADERS) {
            Optional.ofNullable(request.getHeader(name)).ifPresent(value -> call.header(name, value));
        }
        return call;
    }
}
