package dev.steppe.scheduler.store.journal.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalContract;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalException.Rejected;
import dev.steppe.scheduler.store.journal.JournalException.Unusable;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.redis.RedisConnectionSettings.Login;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the journal meets the many ways in which a Redis can be set up. */
class RedisSetUpTest {
    private static final Duration TERM = Duration.ofMinutes(5);

    @TempDir
    Path home;

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }

    @Test
    void refusesARedisThatCouldLoseWrites() {
        Journal journal =
                open(RedisConnectionSettings.of(server("--appendfsync", "everysec", "--maxmemory-policy", "allkeys-lru")
                        .url()));

        assertThatThrownBy(journal::status)
                .isInstanceOf(Unusable.class)
                .hasMessageEndingWith("appendfsync always, maxmemory-policy noeviction");
    }

    @Test
    void usesARedisThatHidesItsSettingsOnlyWhenToldToTrustIt() {
        String url = server("--rename-command", "CONFIG", "").url();

        assertThatThrownBy(open(RedisConnectionSettings.of(url))::status)
                .isInstanceOf(Unusable.class)
                .hasMessageContaining("--redis-trust-durability");
        assertThat(open(new RedisConnectionSettings(url, Login.NONE, Login.NONE, null, true))
                        .acquire("a:1", TERM, 0))
                .isPresent();
    }

    @ParameterizedTest
    @CsvSource({"redis-server, -role", "redis-server, -@dangerous", "valkey-server, -@dangerous"})
    void withoutRoleOrInfoItStillKnowsAReplicaAndWaitsForOne(String program, String rule) throws IOException {
        String users = Files.writeString(
                        home.resolve("users.acl"),
                        "user default on nopass ~* &* +@all\nuser app on >pw ~* +@all " + rule)
                .toString();
        LocalRedisServer primary =
                LocalRedisServer.server(program, home, LocalRedisServer.freePort(), "--aclfile", users);
        opened.push(primary);
        LocalRedisServer replica = LocalRedisServer.server(
                program,
                home,
                LocalRedisServer.freePort(),
                "--aclfile",
                users,
                "--replicaof",
                "127.0.0.1",
                "" + primary.port());
        opened.push(replica);
        await().atMost(Duration.ofMinutes(1))
                .until(() -> primary.cli("INFO", "replication").matches("(?s).*state=online.*"));
        Login app = new Login("app", "pw");
        assertThatThrownBy(open(new RedisConnectionSettings(replica.url(), app, Login.NONE, null, true))::status)
                .hasMessageContaining("replica");
        Journal journal = open(new RedisConnectionSettings(primary.url(), app, Login.NONE, null, true));
        LeaderLease lease = journal.acquire("a:1", TERM, 0).orElseThrow();
        journal.renew(lease);

        replica.signal("STOP");
        CompletableFuture<Void> write = CompletableFuture.runAsync(
                () -> journal.append(lease, JournalContract.chain(JournalPosition.START, "one"), 0));
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> write.isDone() || primary.cli("INFO", "clients").contains("blocked_clients:1"));
        assertThat(write).isNotDone();
        replica.signal("CONT");

        write.join();
        assertThat(replica.cli("XLEN", "steppe:{global}:log")).isEqualToIgnoringNewLines("1");
    }

    @Test
    void namesTheCommandsThatItsUserLacksBeforeItWritesAnything() {
        LocalRedisServer redis = server();
        redis.cli("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-xtrim", "-rename");
        redis.cli("ACL", "SETUSER", "bare", "on", ">pw", "~*", "+@all", "-eval");

        assertThatThrownBy(() -> open(RedisConnectionSettings.of(redis.url().replace("//", "//app:pw@")))
                        .acquire("a:1", TERM, 0))
                .isInstanceOf(Unusable.class)
                .hasMessageContaining("XTRIM, RENAME");
        assertThatThrownBy(open(RedisConnectionSettings.of(redis.url().replace("//", "//bare:pw@")))::status)
                .isInstanceOf(Unusable.class)
                .hasMessageContaining("'eval'");
        assertThat(redis.cli("DBSIZE")).isEqualToIgnoringNewLines("0");
    }

    @Test
    void clusterInitWritesTheUsersOfTheManual() throws IOException {
        for (String[] user : new String[][] {{"redis.conf", "steppe"}, {"sentinel.conf", "steppe-sentinel"}}) {
            assertThat(Files.readAllLines(Path.of("../deploy/cluster", user[0])))
                    .contains(LocalRedisServer.documentedUser(user[1]).replace("PASSWORD", "@CLIENT_PASSWORD@"));
        }
    }

    @Test
    void logsInToSentinelsAndAReplicatedPrimaryAsTheUsersOfTheManual() throws IOException {
        LocalRedisServer primary = server();
        primary.cli(LocalRedisServer.documentedUser("steppe")
                .replaceFirst("user", "ACL SETUSER")
                .split(" ", -1));
        server("--replicaof", "127.0.0.1", "" + primary.port());
        await().atMost(Duration.ofMinutes(1))
                .until(() -> primary.cli("INFO", "replication").contains("state=online"));
        LocalRedisServer sentinel = LocalRedisServer.sentinel(
                home,
                "user default off\n%s\nsentinel monitor main 127.0.0.1 %d 1\n"
                        .formatted(LocalRedisServer.documentedUser("steppe-sentinel"), primary.port()));
        opened.push(sentinel);
        String url = "redis-sentinel://127.0.0.1:" + sentinel.port() + "#main";
        Login login = new Login("steppe", "PASSWORD");

        Journal journal =
                open(new RedisConnectionSettings(url, login, new Login("steppe-sentinel", "PASSWORD"), null, false));
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(Rejected.class)
                .until(() -> journal.members().isEmpty());

        journal.append(
                journal.acquire("a:1", TERM, 0).orElseThrow(), JournalContract.chain(JournalPosition.START, "one"), 0);
        assertThat(journal.read(0)).hasSize(1);
        assertThatThrownBy(
                        open(new RedisConnectionSettings(url, login, new Login("", "PASSWORD"), null, false))::status)
                .hasMessageContaining("WRONGPASS");
    }

    @Test
    void takesThePasswordFromTheUrlOrTheSetting() {
        String address = "127.0.0.1:" + server("--requirepass", "s3cret@").port();

        assertThat(open(RedisConnectionSettings.of("redis://:s3cret%40@" + address))
                        .members())
                .isEmpty();
        assertThat(open(new RedisConnectionSettings(
                                "redis://" + address, new Login("", "s3cret@"), Login.NONE, null, false))
                        .members())
                .isEmpty();
        for (String url : List.of("redis://" + address, "redis://:wrong@" + address)) {
            assertThatThrownBy(open(RedisConnectionSettings.of(url))::status)
                    .isInstanceOf(Unusable.class)
                    .hasMessageContaining("password");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"http://:s3cret@127.0.0.1", "redis://:s3cret @127.0.0.1", "redis-sentinel://:s3cret@127.0.0.1:1"
            })
    void refusesAMalformedUrlWithoutRepeatingIt(String url) {
        assertThatThrownBy(() -> open(RedisConnectionSettings.of(url)))
                .isInstanceOf(Unusable.class)
                .hasNoCause()
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void speaksTlsOnlyToAServerThatItTrusts() {
        Path key = home.resolve("key.pem");
        Path certificate = home.resolve("certificate.pem");
        String request =
                "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1";
        LocalRedisServer.run(Stream.concat(
                        Stream.of(request.split(" ", -1)), Stream.of("-keyout", "" + key, "-out", "" + certificate))
                .toList());
        int port = LocalRedisServer.freePort();
        server(
                "--port",
                "0",
                "--tls-port",
                "" + port,
                "--tls-auth-clients",
                "no",
                "--tls-cert-file",
                "" + certificate,
                "--tls-key-file",
                "" + key);
        String url = "rediss://127.0.0.1:" + port;

        Journal trusting = open(new RedisConnectionSettings(url, Login.NONE, Login.NONE, certificate, false));
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(JournalException.class)
                .until(() -> trusting.members().isEmpty());
        assertThatThrownBy(open(RedisConnectionSettings.of(url))::status).hasMessageContaining("certification path");
    }

    @Test
    void refusesAJournalOfANewerRelease() {
        LocalRedisServer redis = server();
        redis.cli("HSET", "steppe:{global}:meta", "format", "2");

        assertThatThrownBy(() -> open(RedisConnectionSettings.of(redis.url())).acquire("a:1", TERM, 0))
                .isInstanceOf(Unusable.class)
                .hasMessageContaining("newer release");
        assertThat(redis.cli("HKEYS", "steppe:{global}:meta")).isEqualToIgnoringNewLines("format");
    }

    @Test
    void writesNothingWhenRedisIsOutOfMemory() {
        LocalRedisServer redis = server();
        Journal journal = open(RedisConnectionSettings.of(redis.url()));
        LeaderLease lease = journal.acquire("a:1", TERM, 0).orElseThrow();
        redis.cli("CONFIG", "SET", "maxmemory", "1");

        assertThatThrownBy(() -> journal.append(lease, JournalContract.chain(JournalPosition.START, "one"), 0))
                .isInstanceOf(Rejected.class)
                .hasMessageContaining("maxmemory");
        assertThat(journal.status().head()).isEqualTo(JournalPosition.START);
        assertThat(journal.read(0)).isEmpty();
    }

    @Test
    void findsARedisThatStartsLate() {
        int port = LocalRedisServer.freePort();
        Journal journal = open(RedisConnectionSettings.of("redis://127.0.0.1:" + port));
        assertThatThrownBy(journal::status).isInstanceOf(Rejected.class);

        opened.push(LocalRedisServer.server(home, port));

        assertThat(journal.status().head()).isEqualTo(JournalPosition.START);
    }

    @Test
    void goesOnWithoutOneReplicaOnlyWhileTheSentinelsVouchForThePrimary() throws IOException {
        LocalRedisServer primary = server();
        LocalRedisServer first = server("--replicaof", "127.0.0.1", "" + primary.port());
        LocalRedisServer second = server("--replicaof", "127.0.0.1", "" + primary.port());
        await().atMost(Duration.ofMinutes(1))
                .until(() -> primary.cli("INFO", "replication").split("state=online", -1).length == 3);
        LocalRedisServer sentinel = LocalRedisServer.sentinel(
                home, "requirepass watch\nsentinel monitor main 127.0.0.1 " + primary.port() + " 1\n");
        opened.push(sentinel);
        Journal journal = open(new RedisConnectionSettings(
                "redis-sentinel://127.0.0.1:" + sentinel.port() + "#main",
                Login.NONE,
                new Login("", "watch"),
                null,
                false));
        LeaderLease lease = await().atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(JournalException.class)
                .until(() -> journal.acquire("a:1", TERM, 0), Optional::isPresent)
                .orElseThrow();

        first.signal("STOP");
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(JournalException.class)
                .untilAsserted(() -> journal.renew(lease));
        String renewed = primary.cli("HGET", "steppe:{global}:meta", "renewed");
        assertThat(second.cli("HGET", "steppe:{global}:meta", "renewed")).isEqualTo(renewed);

        sentinel.close();
        assertThatThrownBy(() -> journal.renew(lease)).hasMessageContaining("do not vouch");
    }

    private LocalRedisServer server(String... options) {
        LocalRedisServer redis = LocalRedisServer.server(home, LocalRedisServer.freePort(), options);
        opened.push(redis);
        return redis;
    }

    private Journal open(RedisConnectionSettings access) {
        Journal journal = new RedisJournal(access, "global");
        opened.push(journal);
        return journal;
    }
}
