package dev.steppe.scheduler.replication.replica;

import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalRedundancy;
import dev.steppe.scheduler.store.journal.RedundantGroup;
import dev.steppe.scheduler.store.journal.VotingGroup;
import dev.steppe.scheduler.store.journal.redis.RedisJournal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * Counts the healthy schedulers, Redis servers and Sentinels. Health checks and scrapes get the last count, because
 * asking a lost member takes a whole timeout.
 */
@Component
public final class RedundancyMonitor implements GaugeSource, SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(RedundancyMonitor.class);
    private static final Duration INTERVAL = Duration.ofSeconds(2);

    private final Journal journal;
    private final ServerHealthReporter servers;
    private final int expectedSchedulers;
    private volatile boolean running;
    private volatile JournalRedundancy last = JournalRedundancy.NONE;

    RedundancyMonitor(Journal journal, ServerHealthReporter servers, RedundancySettings settings) {
        if (settings.expectedSchedulers() > 1 && !(journal instanceof RedisJournal)) {
            throw new StartupException(
                    "--expected-schedulers is for a journal in Redis; Raft knows its servers, and the embedded journal has one");
        }
        this.journal = journal;
        this.servers = servers;
        this.expectedSchedulers = settings.expectedSchedulers();
    }

    public JournalRedundancy measure() {
        JournalRedundancy storage = journal instanceof RedisJournal redis ? redis.redundancy() : JournalRedundancy.NONE;
        return storage.with(schedulers());
    }

    /** Empty while no member is missing. */
    Optional<String> warning() {
        return last.groups().stream()
                .filter(group -> !group.isWhole())
                .map(RedundantGroup::describe)
                .reduce((first, second) -> first + "; " + second)
                .map(lost -> "redundancy is lost: " + lost + "; `steppe doctor` names the fix");
    }

    @Override
    public void read(Sink sink) {
        JournalRedundancy redundancy = last;
        for (RedundantGroup group : redundancy.groups()) {
            String kind = Json.name(group.kind());
            sink.gauge("steppe.redundancy.members.expected", group.expected(), "kind", kind);
            sink.gauge("steppe.redundancy.members.healthy", group.healthy(), "kind", kind);
            sink.gauge("steppe.redundancy.failure.tolerance", group.failureTolerance(), "kind", kind);
        }
        sink.gauge(
                "steppe.sentinel.down.after.seconds",
                redundancy.sentinelDownAfter().toMillis() / 1000.0);
        sink.gauge(
                "steppe.sentinel.failover.timeout.seconds",
                redundancy.sentinelFailoverTimeout().toMillis() / 1000.0);
    }

    private RedundantGroup schedulers() {
        List<VotingGroup.Voter> listed;
        try {
            listed = servers.report().servers();
        } catch (Refusal _) {
            listed = List.of(); // The list is in Redis, without which no scheduler is of use.
        }
        List<String> lost = listed.stream()
                .filter(it -> !it.healthy())
                .map(VotingGroup.Voter::address)
                .toList();
        int healthy = listed.size() - lost.size();
        int expected = Math.max(listed.size(), expectedSchedulers);
        return journal instanceof VotingGroup
                ? new RedundantGroup(RedundantGroup.Kind.SERVERS, expected, healthy, expected / 2 + 1, lost)
                : new RedundantGroup(RedundantGroup.Kind.SCHEDULERS, expected, healthy, 1, lost);
    }

    private void watch() {
        while (running) {
            try {
                last = measure();
            } catch (RuntimeException e) {
                log.debug("The members could not be counted", e);
            }
            LockSupport.parkNanos(INTERVAL.toNanos());
        }
    }

    @Override
    public void start() {
        running = true;
        Thread.ofVirtual().name("redundancy").start(this::watch);
    }

    /** No interrupt: a call to Redis that fails discards the connections that the last writes are using. */
    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** What the last measurement in the background found. */
    public JournalRedundancy latest() {
        return last;
    }
}
