package dev.steppe.scheduler.store.journal.redis;

import static java.util.Objects.requireNonNull;

import dev.steppe.scheduler.store.journal.JournalException;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.async.BaseRedisAsyncCommands;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Unshared connections to the one Redis server that was the primary when they were made. They never reconnect. */
final class RedisPrimaryConnections implements AutoCloseable {
    private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(4);
    private static final long WAIT_MILLIS = 200;

    /** A connected replica counts as missing only after it has been behind for this long. */
    private static final Duration SLOW_REPLICA = Duration.ofSeconds(2);

    private static final Map<String, String> DURABLE_SETTINGS = new TreeMap<>(Map.of(
            "appendonly", "yes",
            "appendfsync", "always",
            "no-appendfsync-on-rewrite", "no",
            "maxmemory-policy", "noeviction"));

    private final LettuceConnectionFactory factory;
    private final Queue<RedisConnection> idle = new ConcurrentLinkedQueue<>();
    private final @Nullable BooleanSupplier sentinelsVouch;
    private final OnlineRedisReplicaCounter replicas;

    /** The replicas that a Sentinel could promote. It never falls, because a deposed primary loses its replicas. */
    private final AtomicInteger promotable = new AtomicInteger();

    private volatile long allKeptUpAt = System.nanoTime();

    RedisPrimaryConnections(
            RedisConnectionSettings settings, ClientResources resources, @Nullable SentinelQuorum sentinels) {
        RedisURI uri = settings.uri();
        RedisStandaloneConfiguration server;
        if (sentinels == null) {
            server = new RedisStandaloneConfiguration(uri.getHost(), uri.getPort());
            sentinelsVouch = null;
        } else {
            SentinelQuorum.SentinelView view = sentinels.primary();
            server = new RedisStandaloneConfiguration(view.host(), view.port());
            sentinelsVouch = () -> sentinels.vouchFor(view);
            promotable.set(view.replicas());
        }
        server.setDatabase(uri.getDatabase());
        authenticate(server, uri, settings.login());
        var client = LettuceClientConfiguration.builder()
                .clientResources(resources)
                .clientOptions(settings.clientOptions())
                .commandTimeout(COMMAND_TIMEOUT);
        factory = new LettuceConnectionFactory(
                server, uri.isSsl() ? client.useSsl().build() : client.build());
        factory.setShareNativeConnection(false);
        factory.start();
        try {
            idle.add(factory.getConnection());
            replicas = OnlineRedisReplicaCounter.choose(idle.element(), factory::getConnection);
        } catch (RuntimeException e) {
            factory.destroy();
            throw e;
        }
    }

    private static void authenticate(
            RedisStandaloneConfiguration server, RedisURI uri, RedisConnectionSettings.Login login) {
        RedisCredentials inUrl =
                requireNonNull(uri.getCredentialsProvider().resolveCredentials().block());
        if (!login.user().isEmpty()) {
            server.setUsername(login.user());
        } else if (inUrl.hasUsername()) {
            server.setUsername(inUrl.getUsername());
        }
        if (!login.password().isEmpty()) {
            server.setPassword(login.password());
        } else if (inUrl.hasPassword()) {
            server.setPassword(inUrl.getPassword());
        }
    }

    /** Lends a connection that nobody else is using. After a failure, the caller must close this primary. */
    <T> T call(Function<RedisConnection, T> work) {
        RedisConnection connection = Objects.requireNonNullElseGet(idle.poll(), factory::getConnection);
        T result = work.apply(connection);
        idle.add(connection);
        return result;
    }

    /** Returns once the connection's last write would survive a failover. */
    void confirm(RedisConnection connection) {
        long deadline = System.nanoTime() + CONFIRM_TIMEOUT.toNanos();
        do {
            int connected = replicas.on(connection);
            int needed = sentinelsVouch == null ? connected : promotable.accumulateAndGet(connected, Math::max);
            if (needed == 0) {
                return;
            }
            long confirmed = await(commands(connection).waitForReplication(Math.max(connected, 1), WAIT_MILLIS));
            if (confirmed >= connected) {
                allKeptUpAt = System.nanoTime();
            }
            if (confirmed >= needed
                    || (sentinelsVouch != null && mayProceedWithoutAllReplicas(confirmed, connected, sentinelsVouch))) {
                return;
            }
        } while (System.nanoTime() - deadline < 0);
        throw new JournalException(
                "the Redis replicas did not confirm a write within " + CONFIRM_TIMEOUT.toSeconds() + " s");
    }

    /** The replicas that keep up. Redis goes on listing one that is frozen or cut off for a minute, but WAIT leaves it out. */
    int responsiveReplicas(RedisConnection connection) {
        int connected = replicas.on(connection);
        return connected == 0
                ? 0
                : await(commands(connection).waitForReplication(connected, SLOW_REPLICA.toMillis()))
                        .intValue();
    }

    /** A replica may be missing because it has been promoted. Only the Sentinels can tell. */
    private boolean mayProceedWithoutAllReplicas(long confirmed, int connected, BooleanSupplier sentinelsVouch) {
        if (!sentinelsVouch.getAsBoolean()) {
            throw new JournalException("a Redis replica is missing, and the Sentinels do not vouch for the primary");
        }
        return confirmed > 0 && (confirmed >= connected || System.nanoTime() - allKeptUpAt > SLOW_REPLICA.toNanos());
    }

    static void checkDurability(RedisConnection connection) {
        List<String> wrong = new ArrayList<>();
        DURABLE_SETTINGS.forEach((name, needed) -> {
            if (!needed.equals(setting(connection, name))) {
                wrong.add(name + " " + needed);
            }
        });
        if (!wrong.isEmpty()) {
            throw new JournalException.Unusable(
                    "this Redis could lose acknowledged writes: configure it with " + String.join(", ", wrong));
        }
    }

    private static @Nullable String setting(RedisConnection connection, String name) {
        try {
            Properties found = connection.serverCommands().getConfig(name);
            return found == null ? null : found.getProperty(name);
        } catch (DataAccessException e) {
            if (RedisErrorClassifier.isUnknownOrForbidden(e)) {
                throw new JournalException.Unusable("this Redis hides CONFIG, so its durability cannot be checked: see"
                        + " that it syncs every write and evicts nothing, then set --redis-trust-durability");
            }
            throw e;
        }
    }

    static BaseRedisAsyncCommands<?, ?> commands(RedisConnection connection) {
        return (BaseRedisAsyncCommands<?, ?>) connection.getNativeConnection();
    }

    static <T> T await(RedisFuture<T> reply) {
        return LettuceFutures.awaitOrCancel(reply, COMMAND_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Closes the lent connections too, so that nobody goes on waiting for a server that has been given up. */
    @Override
    public void close() {
        factory.destroy();
    }
}
