package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.journal.JournalContract;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.VotingGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/** Raft journals in this JVM, numbered from 0, on loopback. */
public final class LocalRaftGroup implements AutoCloseable {
    private static final AtomicInteger NEXT_PORT = new AtomicInteger(new Random().nextInt(4_000, 9_000));

    private final Path home;
    private final Duration electionTimeout;
    private final List<String> addresses =
            Stream.generate(() -> "127.0.0.1:" + freeSchedulerPort()).limit(5).toList();
    private final Map<Integer, RaftJournal> open = new ConcurrentSkipListMap<>();
    private final List<String> peers;

    LocalRaftGroup(Path home, int founders, Duration electionTimeout) {
        this.home = home;
        this.electionTimeout = electionTimeout;
        this.peers = addresses.subList(0, founders);
    }

    /** A port that is free, as is the Raft port above it. It lies below those that the kernel hands out. */
    public static int freeSchedulerPort() {
        while (true) {
            int port = NEXT_PORT.addAndGet(4);
            try (ServerSocket _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
                    ServerSocket _ = new ServerSocket(port + 2, 1, InetAddress.getLoopbackAddress())) {
                return port;
            } catch (IOException _) {
                // Taken: try the next.
            }
        }
    }

    public static RaftJournal lone(Path directory) {
        return new RaftJournal(loneOptions(directory));
    }

    static RaftOptions loneOptions(Path directory) {
        return new RaftOptions(
                directory,
                "127.0.0.1:0",
                null,
                List.of(),
                null,
                Duration.ofSeconds(1),
                "secret",
                ClientTlsContextSource.PLAIN);
    }

    static <T> T eventually(Callable<T> read, Predicate<T> wanted) {
        return InProcessSchedulers.eventually()
                .ignoreExceptionsInstanceOf(JournalException.class)
                .until(read, wanted);
    }

    String address(int server) {
        return addresses.get(server);
    }

    Path directory(int server) {
        return home.resolve("server-" + server);
    }

    RaftOptions options(int server, String secret, @Nullable String replaces) {
        return options(server, secret, replaces, peers);
    }

    RaftOptions options(int server, String secret, @Nullable String replaces, List<String> peers) {
        return new RaftOptions(
                directory(server),
                address(server),
                ServerPorts.raftOf(address(server)),
                peers,
                replaces,
                electionTimeout,
                secret,
                ClientTlsContextSource.PLAIN);
    }

    RaftJournal start(int server) {
        return start(server, options(server, "secret", null));
    }

    RaftJournal start(int server, RaftOptions options) {
        open.put(server, new RaftJournal(options));
        return journal(server);
    }

    RaftJournal journal(int server) {
        return open.get(server);
    }

    void stop(int server) {
        open.remove(server).close();
    }

    void wipe(int server) throws IOException {
        stop(server);
        FileSystemUtils.deleteRecursively(directory(server));
    }

    /** Waits until a server leads and grants the lease. */
    Leader awaitLeader() {
        return eventually(
                        () -> open.keySet().stream()
                                .flatMap(server -> tryLead(server).stream())
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    /** Waits until the leader lists that many voters, all healthy. */
    void awaitHealthy(Leader leader, int count) {
        eventually(
                leader.journal()::voters,
                voters -> voters.size() == count && voters.stream().allMatch(VotingGroup.Voter::healthy));
    }

    record Leader(int server, RaftJournal journal, LeaderLease lease) {
        JournalPosition append(String... payloads) {
            List<JournalEntry> entries = JournalContract.chain(journal.status().head(), payloads);
            journal.append(lease, entries, 0);
            journal.markCommitted(lease, 0);
            return entries.getLast().position();
        }

        int follower(int number) {
            return (server + number) % 3;
        }
    }

    private Optional<Leader> tryLead(int server) {
        try {
            RaftJournal journal = journal(server);
            return journal.acquire(address(server), Duration.ofHours(1), 0)
                    .map(lease -> new Leader(server, journal, lease));
        } catch (JournalException _) {
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        open.keySet().forEach(this::stop);
    }
}
