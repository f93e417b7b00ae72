package dev.steppe.scheduler.store.journal.redis;

import dev.steppe.scheduler.store.journal.JournalException;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Asks every Sentinel at once, and believes only a majority. */
final class SentinelQuorum implements AutoCloseable {
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(1);

    /** What one Sentinel believes. Its count of replicas includes those that are down, since they may return. */
    record SentinelView(String host, int port, boolean up, boolean failingOver, int replicas) {
        static SentinelView of(Map<String, String> fields) {
            String flags = fields.getOrDefault("flags", "");
            return new SentinelView(
                    fields.getOrDefault("ip", ""),
                    Integer.parseInt(fields.getOrDefault("port", "0")),
                    !flags.contains("_down") && !flags.contains("disconnected"),
                    flags.contains("failover"),
                    Integer.parseInt(fields.getOrDefault("num-slaves", "0")));
        }

        boolean hasSameAddress(SentinelView other) {
            return host.equals(other.host) && port == other.port;
        }
    }

    private final RedisClient client;
    private final String primaryName;
    private final List<RedisURI> addresses;
    private final Map<RedisURI, CompletableFuture<StatefulRedisSentinelConnection<String, String>>> connections =
            new ConcurrentHashMap<>();
    private final Set<RedisURI> failedBefore = ConcurrentHashMap.newKeySet();
    private volatile String lastError = "";

    SentinelQuorum(RedisConnectionSettings settings, ClientResources resources) {
        RedisURI uri = settings.uri();
        primaryName = uri.getSentinelMasterId();
        addresses = uri.getSentinels().stream()
                .map(sentinel -> {
                    RedisURI.Builder address = RedisURI.Builder.redis(sentinel.getHost(), sentinel.getPort())
                            .withSsl(uri.isSsl())
                            .withTimeout(RedisConnectionSettings.CONNECT_TIMEOUT);
                    RedisConnectionSettings.Login login = settings.sentinelLogin();
                    if (!login.user().isEmpty()) {
                        address.withAuthentication(login.user(), login.password());
                    } else if (!login.password().isEmpty()) {
                        address.withPassword(login.password());
                    }
                    return address.build();
                })
                .toList();
        client = RedisClient.create(resources);
        client.setOptions(settings.clientOptions());
    }

    /** The primary that a majority names, with the most replicas that any of them knows. */
    SentinelView primary() {
        List<SentinelView> views = ask();
        return views.stream()
                .filter(view ->
                        isMajority(views.stream().filter(view::hasSameAddress).count()))
                .max(Comparator.comparingInt(SentinelView::replicas))
                .orElseThrow(() ->
                        new JournalException("%d of %d Sentinels answered, and no majority names a primary of %s%s"
                                .formatted(views.size(), addresses.size(), primaryName, lastError)));
    }

    /** Whether a majority sees this primary as current and up, and none knows of another or of a failover. */
    boolean vouchFor(SentinelView primary) {
        List<SentinelView> views = ask();
        return views.stream().allMatch(view -> view.hasSameAddress(primary) && !view.failingOver())
                && isMajority(views.stream().filter(SentinelView::up).count());
    }

    /** What each Sentinel, by its address, says of the primary. One that does not answer has no fields. */
    Map<String, Map<String, String>> survey() {
        Map<RedisURI, CompletableFuture<Optional<Map<String, String>>>> asked = new LinkedHashMap<>();
        addresses.forEach(address -> asked.put(address, ask(address)));
        Map<String, Map<String, String>> answers = new LinkedHashMap<>();
        asked.forEach((address, answer) -> answers.put(
                address.getHost() + ":" + address.getPort(), answer.join().orElse(Map.of())));
        return answers;
    }

    private boolean isMajority(long count) {
        return count > addresses.size() / 2;
    }

    private List<SentinelView> ask() {
        return survey().values().stream()
                .filter(fields -> !fields.isEmpty())
                .map(SentinelView::of)
                .toList();
    }

    private CompletableFuture<Optional<Map<String, String>>> ask(RedisURI address) {
        var connection = connections.compute(
                address,
                (_, known) -> known == null || isBroken(known)
                        ? client.connectSentinelAsync(StringCodec.UTF8, address)
                        : known);
        if (!connection.isDone() && failedBefore.contains(address)) {
            // A Sentinel whose machine is gone would otherwise cost every write a whole timeout.
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return connection
                .thenCompose(sentinel -> sentinel.async().master(primaryName))
                .thenApply(Optional::of)
                .orTimeout(ANSWER_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(failure -> {
                    failedBefore.add(address);
                    if (RedisErrorClassifier.root(failure) instanceof RedisCommandExecutionException refusal) {
                        lastError = " (" + refusal.getMessage() + ")";
                    }
                    if (connection.state() == Future.State.SUCCESS) {
                        connections.remove(address, connection);
                        var _ = connection.resultNow().closeAsync();
                    }
                    return Optional.empty();
                });
    }

    private static boolean isBroken(CompletableFuture<StatefulRedisSentinelConnection<String, String>> connection) {
        return connection.isDone()
                && (connection.isCompletedExceptionally()
                        || !connection.resultNow().isOpen());
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
