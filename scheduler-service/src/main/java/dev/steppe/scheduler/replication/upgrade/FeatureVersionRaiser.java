package dev.steppe.scheduler.replication.upgrade;

import dev.steppe.kit.AdvertisedAddress;
import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.model.Refusal;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.journal.sqlite.SqliteJournal;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.DependsOn;
import org.springframework.stereotype.Component;

/**
 * While the cluster is below the current feature version, notes the other schedulers, and raises the version if this one
 * is alone. Its thread ends with the raise.
 *
 * <p>A scheduler on the embedded journal is alone by construction. On a shared journal the others may only be restarting,
 * so it must never have met one, and must have led for {@code --lone-after}.
 */
@Component
@DependsOn("replicaLoop")
final class FeatureVersionRaiser implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(FeatureVersionRaiser.class);
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private final Journal journal;
    private final StateReplica replica;
    private final StateCommandSubmitter commands;
    private final AdvertisedAddress address;
    private final UpgradeSettings settings;
    private final KnownSchedulers known;
    private long leadingSince = System.nanoTime();
    private volatile boolean running;

    FeatureVersionRaiser(
            Journal journal,
            StateReplica replica,
            StateCommandSubmitter commands,
            AdvertisedAddress address,
            LockedDataDirectory directory,
            UpgradeSettings settings) {
        this.journal = journal;
        this.replica = replica;
        this.commands = commands;
        this.address = address;
        this.settings = settings;
        this.known = new KnownSchedulers(directory.path());
    }

    /** The first check runs at once, so that a lone scheduler has raised the version by the time it has started. */
    @Override
    public void start() {
        running = true;
        if (check()) {
            Thread.ofVirtual().name("feature-version").start(() -> {
                do {
                    LockSupport.parkNanos(INTERVAL.toNanos());
                } while (running && check());
            });
        }
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** This scheduler, the others that are up, and those that it has met and are down. */
    List<ClusterMember> schedulers() {
        try {
            List<ReplicaMember> up = new ArrayList<>(others());
            up.add(new ReplicaMember(address.hostPort(), replica.state().index(), false));
            return known.with(up);
        } catch (JournalException e) {
            throw Refusal.unavailable("the members are listed in the journal, and " + e.getMessage());
        }
    }

    void raise() {
        if (commands.run(new RaiseFeatureVersionCommand())) {
            log.info(
                    "Raised the feature version to {}; older releases can no longer lead or follow",
                    FeatureVersions.CURRENT);
        }
        known.forget();
    }

    /** Returns false once there is nothing left to raise. */
    private boolean check() {
        if (replica.state().featureVersion() >= FeatureVersions.CURRENT) {
            known.forget();
            return false;
        }
        if (!replica.leads()) {
            leadingSince = System.nanoTime();
        }
        try {
            List<ReplicaMember> others = others();
            known.remember(others);
            if (!settings.holdUpgrade() && replica.leads() && others.isEmpty() && isAlone()) {
                raise();
            }
        } catch (JournalException | Refusal e) {
            log.debug("The feature version stays for now: {}", e.getMessage());
        }
        return true;
    }

    private boolean isAlone() {
        return journal instanceof SqliteJournal
                || settings.loneAfter().isZero()
                || (known.isEmpty()
                        && Duration.ofNanos(System.nanoTime() - leadingSince).compareTo(settings.loneAfter()) > 0);
    }

    private List<ReplicaMember> others() {
        return journal.members().stream()
                .filter(member -> !member.address().equals(address.hostPort()))
                .toList();
    }
}
