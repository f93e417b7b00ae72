package dev.steppe.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.settings.Flag;
import dev.steppe.scheduler.store.journal.redis.RedisConnectionSettings;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** Where the scheduler keeps what must last. */
@ConfigurationProperties("steppe")
public record JournalSettings(
        @Flag("Where the Raft or embedded journal and rescued snapshots go.")
        Path dataDir,

        @Flag(
                "The Redis that holds the journal: redis://HOST:PORT or redis-sentinel://HOST:PORT,HOST:PORT#NAME, with rediss for TLS. Without it or --raft the journal is embedded.")
        @Nullable
        String redis,

        @Flag("Redis's user, if it is not the default one or in the URL.") @Nullable
        String redisUser,

        @Flag("Redis's password, if the URL has none. Prefer the variable.") @Nullable
        String redisPassword,

        @Flag("The Sentinels' user, if it is not the default one.") @Nullable
        String redisSentinelUser,

        @Flag("The Sentinels' password. Prefer the variable.") @Nullable
        String redisSentinelPassword,

        @Flag("PEM certificates to trust for Redis, in the place of the JDK's.") @Nullable
        Path redisCaFile,

        @Flag("Skips the check that Redis syncs every write and evicts nothing, for one that hides CONFIG.")
        boolean redisTrustDurability) {

    Optional<RedisConnectionSettings> redisAccess() {
        return Optional.ofNullable(redis)
                .map(url -> new RedisConnectionSettings(
                        url,
                        login(redisUser, redisPassword),
                        login(redisSentinelUser, redisSentinelPassword),
                        redisCaFile,
                        redisTrustDurability));
    }

    private static RedisConnectionSettings.Login login(@Nullable String user, @Nullable String password) {
        return new RedisConnectionSettings.Login(requireNonNullElse(user, ""), requireNonNullElse(password, ""));
    }

    @Override
    public String toString() {
        return "JournalSettings[" + dataDir + "]";
    }
}
