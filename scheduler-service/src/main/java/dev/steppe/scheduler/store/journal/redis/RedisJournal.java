package dev.steppe.scheduler.store.journal.redis;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalRedundancy;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.Range;
import org.springframework.data.redis.connection.Limit;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.stream.ByteRecord;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.connection.stream.StreamReadOptions;

/** The journal that several schedulers share. It connects on first use, and again after any failure. */
public final class RedisJournal implements Journal {
    private static final int ENTRIES_PER_READ = 32;

    private final RedisConnectionSettings settings;
    private final RedisJournalScripts scripts;
    private final ClientResources resources;
    private final @Nullable SentinelQuorum sentinels;
    private final AtomicReference<@Nullable RedisPrimaryConnections> primary = new AtomicReference<>();
    private final ReentrantLock connecting = new ReentrantLock();
    private boolean closed;

    public RedisJournal(RedisConnectionSettings settings, String region) {
        boolean hasSentinels = !settings.uri().getSentinels().isEmpty();
        this.settings = settings;
        scripts = new RedisJournalScripts(region);
        resources = DefaultClientResources.create();
        sentinels = hasSentinels ? new SentinelQuorum(settings, resources) : null;
    }

    @Override
    public JournalStatus status() {
        List<String> reply =
                run("status").stream().map(RedisJournalScripts::text).toList();
        JournalStatus.LeaseHolder holder = reply.size() > 3
                ? new JournalStatus.LeaseHolder(
                        reply.get(3), Long.parseLong(reply.get(4)), Duration.ofMillis(Long.parseLong(reply.get(5))))
                : null;
        JournalSnapshot snapshot = reply.get(2).isEmpty() ? null : JournalSnapshot.parse(reply.get(2));
        return new JournalStatus(JournalPosition.parse(reply.get(0)), Long.parseLong(reply.get(1)), holder, snapshot);
    }

    @Override
    public Optional<LeaderLease> acquire(String address, Duration term, long displaced) {
        String token = LeaderLease.newToken();
        return run("acquire", token, address, term.toMillis(), displaced).stream()
                .findFirst()
                .map(epoch -> new LeaderLease(RedisJournalScripts.number(epoch), token));
    }

    @Override
    public void renew(LeaderLease lease) {
        runDurably("renew", List.of(lease.token()));
    }

    @Override
    public void release(LeaderLease lease) {
        run("release", lease.token());
    }

    @Override
    public void append(LeaderLease lease, List<JournalEntry> entries, long committed) {
        List<Object> arguments = new ArrayList<>(List.of(
                lease.token(), entries.getFirst().previous(), entries.getLast().position(), committed));
        for (JournalEntry entry : entries) {
            arguments.add(streamId(entry.position().sequence()));
            arguments.add(entry.bytes());
        }
        runDurably("append", arguments);
    }

    @Override
    public void markCommitted(LeaderLease lease, long sequence) {
        run("mark", lease.token(), sequence);
    }

    @Override
    public List<JournalEntry> read(long sequence) {
        Range<String> after = Range.rightUnbounded(Range.Bound.inclusive(streamId(sequence + 1)));
        List<ByteRecord> records = call((_, connection) -> requireNonNull(connection
                .streamCommands()
                .xRange(scripts.key("log"), after, Limit.limit().count(ENTRIES_PER_READ))));
        return records.stream()
                .flatMap(record -> record.getValue().values().stream())
                .map(JournalEntry::parse)
                .toList();
    }

    @Override
    @SuppressWarnings("unchecked") // a generic array for varargs
    public void awaitCommit(long sequence, Duration timeout) {
        StreamOffset<byte[]> marks = StreamOffset.create(scripts.key("marks"), ReadOffset.from(streamId(sequence)));
        call((_, connection) -> Optional.ofNullable(
                connection.streamCommands().xRead(StreamReadOptions.empty().block(timeout), marks)));
    }

    @Override
    public void stageChunk(LeaderLease lease, int number, JournalEntry chunk) {
        run("stage", lease.token(), number, chunk.previous(), chunk.position(), chunk.bytes());
    }

    @Override
    public void publishSnapshot(LeaderLease lease, JournalSnapshot snapshot) {
        runDurably(
                "publish",
                List.of(
                        lease.token(),
                        snapshot.end(),
                        snapshot,
                        streamId(snapshot.at().sequence() + 1)));
    }

    @Override
    public Optional<JournalEntry> chunk(int number) {
        return call((_, connection) ->
                        Optional.ofNullable(connection.listCommands().lIndex(scripts.key("snapshot"), number)))
                .map(JournalEntry::parse);
    }

    @Override
    public void trim(LeaderLease lease) {
        run("trim", lease.token());
    }

    @Override
    public void announce(ReplicaMember member, Duration term) {
        run("announce", member.address(), term.toMillis(), Json.bytes(member));
    }

    @Override
    public List<ReplicaMember> members() {
        return run("members").stream()
                .map(member -> Json.MAPPER.readValue(RedisJournalScripts.bytes(member), ReplicaMember.class))
                .sorted(Comparator.comparing(ReplicaMember::address))
                .toList();
    }

    /** Asks Redis and every Sentinel. It throws nothing: what does not answer counts as lost. */
    public JournalRedundancy redundancy() {
        int healthy;
        try {
            healthy = 1 + call(RedisPrimaryConnections::responsiveReplicas);
        } catch (JournalException _) {
            healthy = 0;
        }
        return RedisRedundancy.of(healthy, sentinels == null ? Map.of() : sentinels.survey());
    }

    @Override
    public void close() {
        connecting.lock();
        try {
            closed = true;
            Optional.ofNullable(primary.getAndSet(null)).ifPresent(RedisPrimaryConnections::close);
            Optional.ofNullable(sentinels).ifPresent(SentinelQuorum::close);
            var _ = resources.shutdown(0, 1, TimeUnit.SECONDS);
        } finally {
            connecting.unlock();
        }
    }

    private List<Object> run(String operation, Object... arguments) {
        return call((_, connection) -> scripts.run(connection, operation, List.of(arguments)));
    }

    /** WAIT covers only the writes of its own connection, so the script and the WAIT must share one. */
    private void runDurably(String operation, List<?> arguments) {
        call((server, connection) -> {
            List<Object> reply = scripts.run(connection, operation, arguments);
            server.confirm(connection);
            return reply;
        });
    }

    private <T> T call(BiFunction<RedisPrimaryConnections, RedisConnection, T> work) {
        RedisPrimaryConnections server = connected();
        try {
            return server.call(connection -> work.apply(server, connection));
        } catch (RuntimeException e) {
            if (primary.compareAndSet(server, null)) {
                server.close();
            }
            throw RedisErrorClassifier.translate(e);
        }
    }

    private RedisPrimaryConnections connected() {
        RedisPrimaryConnections known = primary.get();
        if (known != null) {
            return known;
        }
        connecting.lock();
        try {
            if (closed) {
                throw new JournalException.Rejected("the journal is closed");
            }
            RedisPrimaryConnections server = Objects.requireNonNullElseGet(primary.get(), this::connect);
            primary.set(server);
            return server;
        } catch (RuntimeException e) {
            JournalException failure = RedisErrorClassifier.translate(e);
            throw failure instanceof JournalException.Unusable
                    ? failure
                    : new JournalException.Rejected(failure.getMessage());
        } finally {
            connecting.unlock();
        }
    }

    private RedisPrimaryConnections connect() {
        RedisPrimaryConnections server = new RedisPrimaryConnections(settings, resources, sentinels);
        try {
            return server.call(connection -> {
                List<String> denied = scripts.run(connection, "denied", List.of()).stream()
                        .map(RedisJournalScripts::text)
                        .toList();
                if (!denied.isEmpty()) {
                    throw RedisErrorClassifier.denied("it may not run " + String.join(", ", denied));
                }
                if (!settings.trustDurability()) {
                    RedisPrimaryConnections.checkDurability(connection);
                }
                return server;
            });
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
    }

    private static String streamId(long sequence) {
        return sequence + "-0";
    }
}
