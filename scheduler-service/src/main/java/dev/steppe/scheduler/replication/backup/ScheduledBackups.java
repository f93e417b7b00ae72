package dev.steppe.scheduler.replication.backup;

import dev.steppe.kit.monitoring.GaugeSource;
import dev.steppe.scheduler.replication.replica.PublishedReplicaState;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Takes a backup whenever the newest one in the leader's directory is an interval old. */
@Component
public final class ScheduledBackups implements LeaderWatcher, GaugeSource {
    private static final Logger log = LoggerFactory.getLogger(ScheduledBackups.class);
    private static final Duration RETRY = Duration.ofMinutes(1);

    /**
     * @param interval zero if scheduled backups are off
     * @param last the epoch if there is none
     * @param failure why the last attempt failed, or empty
     */
    public record BackupStatus(Duration interval, Instant last, String failure) {}

    private final BackupSettings settings;
    private final PublishedReplicaState replica;
    private final @Nullable BackupDirectory directory;
    private volatile Instant last = Instant.EPOCH;
    private volatile String failure = "";

    ScheduledBackups(BackupSettings settings, PublishedReplicaState replica) {
        this.settings = settings;
        this.replica = replica;
        this.directory = settings.dir() == null ? null : new BackupDirectory(settings.dir(), replica.region());
        if (directory != null) {
            directory.requireWritable();
        }
    }

    public BackupStatus status() {
        return new BackupStatus(directory == null ? Duration.ZERO : settings.interval(), last, failure);
    }

    @Override
    public void begin(ClusterState state, Instant now) {}

    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public boolean observe(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        if (directory == null) {
            return NEVER;
        }
        try {
            // A backup that is dated in the future, by a clock that was wrong, must not hold the next one back.
            last = directory.list().stream()
                    .map(BackupDirectory.Backup::time)
                    .filter(time -> !time.isAfter(now))
                    .findFirst()
                    .orElse(Instant.EPOCH);
            if (!now.isBefore(last.plus(settings.interval()))) {
                Path saved = directory.save(replica.checkpoint(), now);
                last = now;
                log.info("Saved the backup {}", saved);
                directory.prune(saved, settings.keep());
            }
            failure = "";
            return last.plus(settings.interval());
        } catch (IOException | UncheckedIOException e) {
            failure = e.toString();
            log.warn("The scheduled backup to {} failed: {}", settings.dir(), failure);
            return now.plus(Collections.min(List.of(RETRY, settings.interval())));
        }
    }

    @Override
    public void read(Sink sink) {
        if (replica.leads()) {
            BackupStatus status = status();
            sink.gauge(
                    "steppe.backup.interval.seconds", (double) status.interval().toSeconds());
            sink.gauge("steppe.backup.last.timestamp.seconds", (double)
                    status.last().getEpochSecond());
        }
    }
}
