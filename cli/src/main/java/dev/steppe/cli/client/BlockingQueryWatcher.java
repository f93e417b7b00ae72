package dev.steppe.cli.client;

import dev.steppe.cli.terminal.CommandFailedException;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/** Follows one route by blocking queries. It rides out a short outage, such as a change of leader. */
public final class BlockingQueryWatcher {
    private static final Duration MAX_OUTAGE = Duration.ofMinutes(1);
    private static final Duration MIN_INTERVAL = Duration.ofMillis(100);

    private final ApiClient client;
    private final ApiPath route;
    private String index = "";

    public BlockingQueryWatcher(ApiClient client, ApiPath route) {
        this.client = client;
        this.route = route;
    }

    public static void pause(Duration duration) {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new CommandFailedException("interrupted");
        }
    }

    /** The first call returns at once. Later calls return when the value changes, or after a second. */
    public JsonNode next() {
        if (!index.isEmpty()) {
            pause(MIN_INTERVAL);
        }
        ApiClient.JsonReply answer = throughOutage(
                () -> client.call("GET", route.with("index", index).with("wait", "1s"), null));
        index = answer.index().isEmpty() ? "0" : answer.index();
        return answer.json();
    }

    /** Repeats calls that are safe to repeat, until they get through. */
    public static <T> T throughOutage(Supplier<T> calls) {
        long started = System.nanoTime();
        while (true) {
            try {
                return calls.get();
            } catch (ApiRequestException error) {
                if (!error.isTransient() || System.nanoTime() - started > MAX_OUTAGE.toNanos()) {
                    throw error;
                }
                pause(MIN_INTERVAL.multipliedBy(5));
            }
        }
    }

    public JsonNode until(Predicate<JsonNode> done) {
        JsonNode value = next();
        while (!done.test(value)) {
            value = next();
        }
        return value;
    }
}
