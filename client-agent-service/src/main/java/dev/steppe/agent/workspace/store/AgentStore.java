package dev.steppe.agent.workspace.store;

import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;

/**
 * The agent's durable state: the node's identity, a few settings, and each allocation's assignment and progress. Values
 * are JSON in SQLite, encrypted from feature version 2 on. A new agent process reads them to adopt the tasks that are still running.
 *
 * <p>Any thread may call the store. All statements run on one connection under the store's monitor, and each write is
 * committed before its call returns. A commit survives the agent's death but need not survive a power cut, since no
 * task does. Callers may hold an allocation's lock, so the store never calls back into the runtime.
 *
 * <p>A full disk must not stop the agent from managing the tasks that already run, so the database and its write-ahead
 * log are preallocated. A write that still fails returns false instead of throwing. The newest failed write of each
 * allocation is kept for {@link #maintain} to retry, and {@link #isStored} is false until then. A failed write of a
 * setting is not retried.
 */
@Component
public final class AgentStore implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(AgentStore.class);

    /** SQLite reuses its write-ahead log from the beginning once the log holds 4 MB. */
    private static final long WAL_BYTES = 5 * DiskSpaceReserve.MEGABYTE;

    private static final long SPARE_BYTES = 2 * DiskSpaceReserve.MEGABYTE;

    private volatile AgentDatabaseOpener file;
    private final DiskSpaceReserve disk;

    /** The newest write that failed, by allocation. */
    private final Map<String, Write> failedWrites = new ConcurrentHashMap<>();

    /** The node's ID, and the secret that authenticates it to the schedulers. */
    public record NodeIdentity(String id, String secret) {
        @Override
        public String toString() {
            return id;
        }
    }

    public record SavedAllocation<P>(Assignment assignment, P progress) {}

    private record Write(String sql, String name, List<byte[]> values) {}

    private interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    public AgentStore(AgentDataDirectory directory, DiskSpaceReserve disk) {
        this.disk = disk;
        try {
            file = AgentDatabaseOpener.open(directory.root(), directory.keyFile());
            directory.createSubdirectories();
        } catch (IOException | SQLException e) {
            throw new StartupException(
                    "cannot open the agent's state in " + directory.root().resolve(AgentDatabaseOpener.NAME) + ": " + e,
                    e);
        }
        file.backUpIdentity(Json.bytes(identity()));
    }

    /**
     * The highest feature version that this node has seen its cluster at. Until it is 2, nothing may be kept on the node
     * that an agent of the first release could not adopt. So far the file's format records it.
     */
    public int featureVersion() {
        return file.format();
    }

    /** Converts the file once the cluster has been raised. A conversion that fails is tried again at the next call. */
    public void observeFeatureVersion(int clusterVersion) {
        if (clusterVersion >= AgentDatabaseOpener.VERSION && file.format() < AgentDatabaseOpener.VERSION) {
            migrate();
        }
    }

    /** Encrypts with the node's key something that is kept outside the store, where a task could reach it. */
    public byte[] encrypt(String name, byte[] plain) {
        return file.cipher().encrypt(name, plain);
    }

    /** Empty if it was altered, or encrypted under another name. */
    public Optional<byte[]> decrypt(String name, byte[] encrypted) {
        return file.cipher().decrypt(name, encrypted);
    }

    private synchronized void migrate() {
        try {
            if (file.format() < AgentDatabaseOpener.VERSION
                    && !file.connection().isClosed()) {
                file = file.migrated();
            }
        } catch (IOException | SQLException e) {
            log.warn("Cannot encrypt {} yet: {}", file.path(), e.toString());
        }
    }

    public NodeIdentity identity() {
        return setting(AgentDatabaseOpener.IDENTITY, NodeIdentity.class).orElseThrow();
    }

    public <T> Optional<T> setting(String name, Class<T> type) {
        return query(row -> read(row, 2, type), "SELECT name, value FROM setting WHERE name = ?", name).stream()
                .findFirst();
    }

    /** The settings whose names start with {@code prefix}. */
    public <T> List<T> settings(String prefix, Class<T> type) {
        return query(row -> read(row, 2, type), "SELECT name, value FROM setting WHERE instr(name, ?) = 1", prefix);
    }

    public boolean saveSetting(String name, Record value) {
        return tryExecute(write("INSERT OR REPLACE INTO setting VALUES (?, ?)", name, value));
    }

    public boolean deleteSetting(String name) {
        return tryExecute(write("DELETE FROM setting WHERE name = ?", name));
    }

    /** The stored allocations, in the order in which they arrived. */
    public <P> List<SavedAllocation<P>> allocations(Class<P> progressType) {
        return query(
                row -> new SavedAllocation<>(read(row, 2, Assignment.class), read(row, 3, progressType)),
                "SELECT id, assignment, progress FROM allocation ORDER BY rowid");
    }

    public boolean save(Assignment assignment, Record progress) {
        return executeOrQueue(write(
                "INSERT INTO allocation VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET assignment = ?2, progress = ?3",
                assignment.id(),
                assignment,
                progress));
    }

    /** Updates an existing row, so a {@link #save} of this allocation must have returned true before. */
    public boolean saveProgress(String id, Record progress) {
        return executeOrQueue(write("UPDATE allocation SET progress = ?2 WHERE id = ?1", id, progress));
    }

    public void delete(String id) {
        executeOrQueue(write("DELETE FROM allocation WHERE id = ?", id));
    }

    /** Whether the allocation's newest write has reached the file. */
    public boolean isStored(String id) {
        return !failedWrites.containsKey(id);
    }

    /** Whether new records, and new files beside them, are likely to fail. */
    public boolean isDiskFull() {
        return !failedWrites.isEmpty() || disk.isFull();
    }

    /** Retries failed writes, and restores the space that is set aside for a full disk. */
    public void maintain() {
        synchronized (this) {
            List.copyOf(failedWrites.values()).forEach(this::executeOrQueue);
            if (disk.freeBytes() > WAL_BYTES + SPARE_BYTES) {
                preallocate();
            }
        }
        disk.refillReserve();
    }

    @Override
    public synchronized void close() throws SQLException {
        boolean wasPreallocated =
                AgentDatabaseOpener.walOf(file.path()).toFile().length() >= WAL_BYTES;
        file.connection().close();
        if (wasPreallocated) {
            preallocateWal(); // Closing the connection has just deleted the log.
        }
    }

    /** Keeps free pages in the file, which SQLite uses before it asks for more disk. */
    private void preallocate() {
        String spare = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        try {
            if (Long.parseLong(AgentDatabaseOpener.queryString(file.connection(), spare)) < SPARE_BYTES / 2) {
                AgentDatabaseOpener.execute(
                        file.connection(),
                        "CREATE TABLE IF NOT EXISTS spare AS SELECT randomblob(" + SPARE_BYTES + ")",
                        "DROP TABLE spare",
                        "PRAGMA wal_checkpoint");
            }
            preallocateWal();
        } catch (SQLException e) {
            log.debug("Cannot keep room in {}: {}", file.path(), e.getMessage());
        }
    }

    /** SQLite ignores, and later overwrites, whatever follows the last valid frame of its log. */
    private void preallocateWal() {
        try {
            OwnerOnlyFiles.grow(AgentDatabaseOpener.walOf(file.path()), WAL_BYTES);
        } catch (IOException e) {
            log.debug("Cannot keep room in the log of {}: {}", file.path(), e.toString());
        }
    }

    private Write write(String sql, String name, Record... values) {
        return new Write(sql, name, Stream.of(values).map(Json::bytes).toList());
    }

    private synchronized boolean executeOrQueue(Write write) {
        // A file system that copies on write needs new room even to overwrite.
        boolean written = tryExecute(write) || (disk.releaseReserve() && tryExecute(write));
        if (written) {
            failedWrites.remove(write.name());
        } else {
            failedWrites.put(write.name(), write);
        }
        return written;
    }

    private synchronized boolean tryExecute(Write write) {
        try {
            AgentDatabaseOpener.execute(
                    file.connection(),
                    write.sql(),
                    write.name(),
                    write.values().stream()
                            .map(json -> file.encode(write.name(), json))
                            .toList());
            return true;
        } catch (SQLException e) {
            log.atLevel(failedWrites.isEmpty() ? Level.ERROR : Level.DEBUG)
                    .log("Cannot write to {}: {}", file.path(), e.getMessage());
            return false;
        }
    }

    /** Reads happen only at start-up, so a failure is reported as corrupt state. */
    private synchronized <T> List<T> query(RowReader<T> reader, String sql, String... values) {
        try (PreparedStatement statement = file.connection().prepareStatement(sql)) {
            for (int index = 0; index < values.length; index++) {
                statement.setString(index + 1, values[index]);
            }
            List<T> found = new ArrayList<>();
            try (ResultSet row = statement.executeQuery()) {
                while (row.next()) {
                    found.add(reader.read(row));
                }
            }
            return found;
        } catch (SQLException | JacksonException e) {
            throw AgentDatabaseOpener.corruptionError(file.path(), e.getClass().getSimpleName());
        }
    }

    /** The row's first column is its name. */
    private <T> T read(ResultSet row, int column, Class<T> type) throws SQLException {
        return Json.MAPPER.readValue(file.decode(row.getString(1), row.getBytes(column)), type);
    }
}
