package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import tools.jackson.core.JacksonException;

/**
 * Who a server is, as {@code member.json} stores it. The ID belongs to the data and not to the address. So a server that
 * lost its disk comes back as a stranger, and cannot vote as the member whose promises it has forgotten.
 *
 * @param cluster the Raft group, or empty until this server has founded or found one
 * @param founders the group's first members
 * @param supersedes the groups that lost their majority, and from which this one was recovered
 * @param admitted whether a committed configuration has ever listed this server
 */
record RaftIdentity(
        int format, String id, String cluster, List<RaftMember> founders, List<String> supersedes, boolean admitted) {
    static final int FORMAT = 1;
    private static final String FILE = "member.json";

    static RaftIdentity fresh() {
        return new RaftIdentity(FORMAT, UUID.randomUUID().toString(), "", List.of(), List.of(), false);
    }

    static Optional<RaftIdentity> read(Path directory) {
        Path file = directory.resolve(FILE);
        if (Files.notExists(file)) {
            return Optional.empty();
        }
        RaftIdentity identity;
        try {
            identity = Json.MAPPER.readValue(Files.readAllBytes(file), RaftIdentity.class);
        } catch (IOException | JacksonException e) {
            throw RaftLogFiles.damaged(directory, FILE + " cannot be read");
        }
        if (identity.format() > FORMAT) {
            throw JournalException.Unusable.newer(file.toString(), identity.format(), FORMAT);
        } else if (identity.format() < 1 || identity.id().isEmpty()) {
            throw RaftLogFiles.damaged(directory, FILE + " names no server");
        }
        return Optional.of(identity);
    }

    RaftIdentity in(String cluster, List<RaftMember> founders, List<String> supersedes) {
        return new RaftIdentity(FORMAT, id, cluster, founders, supersedes, false);
    }

    RaftIdentity asAdmitted() {
        return new RaftIdentity(FORMAT, id, cluster, founders, supersedes, true);
    }

    boolean isAmong(List<RaftMember> members) {
        return members.stream().anyMatch(member -> member.id().equals(id));
    }

    /** Each ID has a directory of its own, so writing this file switches to other data in one step. */
    Path storage(Path directory) {
        return directory.resolve(id);
    }

    /** Where Ratis keeps this server's log, snapshot and vote. */
    Path groupStorage(Path directory) {
        return storage(directory).resolve(cluster);
    }

    RaftIdentity write(Path directory) throws IOException {
        Files.createDirectories(directory);
        Path partial = Files.write(directory.resolve(FILE + ".partial"), Json.bytes(this));
        RaftLogFiles.moveDurably(partial, directory.resolve(FILE));
        return this;
    }
}
