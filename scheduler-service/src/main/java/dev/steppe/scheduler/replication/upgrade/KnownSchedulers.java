package dev.steppe.scheduler.replication.upgrade;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.version.SoftwareRelease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/**
 * The other schedulers that this one has met while the feature version could still be raised. The journal forgets a
 * scheduler as soon as it stops, and an older release could read no row about it, so the list is kept in a file.
 */
final class KnownSchedulers {
    private static final Logger log = LoggerFactory.getLogger(KnownSchedulers.class);
    private static final int FORMAT = 1;

    /** @param releases by address */
    record Stored(int format, Map<String, String> releases) {}

    private final Path file;
    private final Map<String, String> releases = new TreeMap<>();

    KnownSchedulers(Path dataDirectory) {
        file = dataDirectory.resolve("schedulers.json");
        try {
            if (Files.exists(file)) {
                releases.putAll(Json.MAPPER
                        .readValue(Files.readAllBytes(file), Stored.class)
                        .releases());
            }
        } catch (IOException | JacksonException e) {
            throw new StartupException("cannot read " + file + ", which lists the other schedulers; delete it", e);
        }
    }

    synchronized boolean isEmpty() {
        return releases.isEmpty();
    }

    synchronized void remember(List<ReplicaMember> others) {
        boolean changed = false;
        for (ReplicaMember other : others) {
            changed |= !other.release().equals(releases.put(other.address(), other.release()));
        }
        if (changed) {
            save();
        }
    }

    /** After a raise, a scheduler that is down no longer matters. */
    synchronized void forget() {
        if (!releases.isEmpty()) {
            releases.clear();
            save();
        }
    }

    /** The schedulers that are {@code up}, and the remembered ones that are not, by address. */
    synchronized List<ClusterMember> with(List<ReplicaMember> up) {
        Map<String, ClusterMember> members = new TreeMap<>();
        releases.forEach((address, release) -> members.put(address, member(address, release, false)));
        up.forEach(it -> members.put(it.address(), member(it.address(), it.release(), true)));
        return List.copyOf(members.values());
    }

    private static ClusterMember member(String address, String release, boolean up) {
        return ClusterMember.of(ServiceRole.SCHEDULER, address, SoftwareRelease.parse(release), up);
    }

    private void save() {
        try {
            Path draft = Files.write(
                    file.resolveSibling(file.getFileName() + ".new"), Json.bytes(new Stored(FORMAT, releases)));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            log.warn("Cannot write {}, so a restart would forget the schedulers that are down: {}", file, e.toString());
        }
    }
}
