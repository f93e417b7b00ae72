package dev.steppe.scheduler.event;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.Query;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
final class EventController {
    private static final int MOST_SUBSCRIBERS = 2_000;

    private final Backlog backlog;
    private final Semaphore seats = new Semaphore(MOST_SUBSCRIBERS);

    EventController(Backlog backlog) {
        this.backlog = backlog;
    }

    @GetMapping("/v1/event/stream")
    void stream(Query query, HttpServletRequest request, HttpServletResponse response)
            throws IOException, InterruptedException {
        String[] topics = requireNonNullElse(request.getParameterValues("topic"), new String[0]);
        Interests interests = new Interests(List.of(topics), query::covers);
        long index = query.number("index");
        if (!seats.tryAcquire()) {
            throw new Refusal(
                    Refusal.Kind.OVERLOADED, "this scheduler already has " + MOST_SUBSCRIBERS + " event streams open");
        }
        try {
            response.setContentType(MediaType.APPLICATION_JSON_VALUE);
            response.setHeader(HttpHeaders.CACHE_CONTROL, "no-cache");
            new EventStream(backlog, interests, query::reauthorize, response.getOutputStream()).follow(index);
        } finally {
            seats.release();
        }
    }
}
