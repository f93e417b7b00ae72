package dev.steppe.scheduler.replication.doctor;

import dev.steppe.model.Durations;
import dev.steppe.model.protocol.doctor.Finding;
import dev.steppe.scheduler.replication.backup.ScheduledBackups;
import dev.steppe.scheduler.store.journal.JournalRedundancy;
import dev.steppe.scheduler.store.journal.RedundantGroup;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;

/** Judges how well the cluster would get through a failure. */
final class ControlPlaneChecks {
    static final String REDUNDANCY = "redundancy";
    private static final String SENTINEL = "sentinel";
    private static final String BACKUPS = "backups";
    private static final Duration LONGEST_DOWN_AFTER = Duration.ofSeconds(10);
    private static final Duration LONGEST_FAILOVER_TIMEOUT = Duration.ofSeconds(30);

    private ControlPlaneChecks() {}

    static Stream<Finding> redundancy(JournalRedundancy redundancy) {
        return Stream.concat(
                redundancy.groups().stream().map(ControlPlaneChecks::group),
                redundancy.sentinelDownAfter().isZero() ? Stream.empty() : Stream.of(sentinelTimeouts(redundancy)));
    }

    private static Finding group(RedundantGroup group) {
        if (!group.isWhole()) {
            return Finding.problem(
                    REDUNDANCY,
                    group.describe(),
                    switch (group.kind()) {
                        case SERVERS ->
                            "Start the lost server. If it is gone for good, run `steppe operator raft remove-peer -peer-address ADDRESS`, and add another.";
                        case SCHEDULERS ->
                            "Start the lost scheduler; `steppe server members` lists those that are up. If it is gone for good, lower --expected-schedulers.";
                        case REDIS ->
                            "Start the lost Redis; `SENTINEL REPLICAS NAME` shows which it is. If it is gone for good, run `SENTINEL RESET NAME` on each Sentinel.";
                        case SENTINELS ->
                            "Start the lost Sentinel. If it is gone for good, take it out of --redis, and run `SENTINEL RESET NAME` on the others.";
                    });
        } else if (group.failureTolerance() == 0) {
            return Finding.warning(
                    REDUNDANCY,
                    group.describe(),
                    switch (group.kind()) {
                        case SERVERS -> "Run three servers: start more with `steppe server --join HOST:PORT`.";
                        case SCHEDULERS ->
                            "Run another scheduler on the same Redis, or move to three servers made by `steppe cluster init`.";
                        case REDIS ->
                            "Run a primary and two replicas under three Sentinels, as `steppe cluster init -redis` writes them.";
                        case SENTINELS -> "Run three Sentinels with a quorum of 2, and list them all in --redis.";
                    });
        }
        return Finding.ok(REDUNDANCY, group.describe());
    }

    /** After a split vote, a Sentinel waits for twice its failover-timeout before it tries again. */
    private static Finding sentinelTimeouts(JournalRedundancy redundancy) {
        Duration downAfter = redundancy.sentinelDownAfter();
        Duration timeout = redundancy.sentinelFailoverTimeout();
        String summary = "a Redis failover stops writes for %d s, or %d s if its first attempt fails"
                .formatted(
                        downAfter.toSeconds(),
                        downAfter.plus(timeout.multipliedBy(2)).toSeconds());
        return downAfter.compareTo(LONGEST_DOWN_AFTER) <= 0 && timeout.compareTo(LONGEST_FAILOVER_TIMEOUT) <= 0
                ? Finding.ok(SENTINEL, summary)
                : Finding.warning(
                        SENTINEL,
                        summary,
                        "On each Sentinel, run `SENTINEL SET NAME down-after-milliseconds 3000 failover-timeout 10000`.");
    }

    static Finding backups(ScheduledBackups.BackupStatus status, Instant now) {
        if (status.interval().isZero()) {
            return Finding.warning(
                    BACKUPS, "the leader takes no scheduled backups", "Give every scheduler a --backup-dir.");
        }
        Duration age = Duration.ofSeconds(Duration.between(status.last(), now).toSeconds());
        String summary = status.last().equals(Instant.EPOCH)
                ? "there is no backup yet"
                : "the last backup is " + Durations.format(age) + " old";
        if (!status.failure().isEmpty()) {
            return Finding.problem(
                    BACKUPS,
                    summary + ", and the last attempt failed: " + status.failure(),
                    "Make the leader's --backup-dir writable, and see that it has room.");
        }
        return age.compareTo(status.interval().multipliedBy(2)) > 0
                ? Finding.warning(
                        BACKUPS,
                        summary,
                        "One is being written. If that does not end, check the disk under the leader's --backup-dir.")
                : Finding.ok(BACKUPS, summary);
    }

    static Stream<Finding> security(boolean tls, boolean acl) {
        return Stream.of(
                tls
                        ? Finding.ok("tls", "TLS is on")
                        : Finding.warning(
                                "tls",
                                "TLS is off, so tokens and secrets travel in the clear",
                                "Run `steppe tls init`, and give every service --tls-dir."),
                acl
                        ? Finding.ok("acl", "ACLs are on")
                        : Finding.warning(
                                "acl",
                                "ACLs are off, so whoever reaches the cluster can run anything",
                                "Give schedulers and gateways --acl, then run `steppe acl bootstrap`."));
    }
}
