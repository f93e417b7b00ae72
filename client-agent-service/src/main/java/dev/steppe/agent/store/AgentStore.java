package dev.steppe.agent.store;

import dev.steppe.kit.settings.StartupFailure;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;

/**
 * The agent's state, as JSON in SQLite. A write that fails is logged and returns false: a full disk must not stop the
 * agent from looking after what already runs.
 */
@Component
public final class AgentStore implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(AgentStore.class);

    private final Path file;
    private final Connection connection;

    /** Who this node is. The secret proves it to the schedulers. */
    public record Identity(String id, String secret) {
        @Override
        public String toString() {
            return id;
        }
    }

    public record Saved<P>(Assignment assignment, P progress) {}

    private interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    public AgentStore(AgentDirectory directory) {
        file = directory.root().resolve(StateFile.NAME);
        try {
            connection = StateFile.open(directory.root());
            directory.furnish();
        } catch (IOException | SQLException e) {
            throw new StartupFailure("cannot open the agent's state in " + file + ": " + e.getMessage(), e);
        }
    }

    public Identity identity() {
        return setting("identity", Identity.class).orElseThrow();
    }

    public <T> Optional<T> setting(String name, Class<T> type) {
        return query(
                        row -> Json.MAPPER.readValue(row.getString(1), type),
                        "SELECT value FROM setting WHERE name = ?",
                        name)
                .stream()
                .findFirst();
    }

    public boolean saveSetting(String name, Record value) {
        return update("INSERT OR REPLACE INTO setting VALUES (?, ?)", name, json(value));
    }

    /** In the order in which they arrived. */
    public <P> List<Saved<P>> allocations(Class<P> progressType) {
        return query(
                row -> new Saved<>(
                        Json.MAPPER.readValue(row.getString(1), Assignment.class),
                        Json.MAPPER.readValue(row.getString(2), progressType)),
                "SELECT assignment, progress FROM allocation ORDER BY rowid");
    }

    public boolean save(Assignment assignment, Record progress) {
        return update(
                "INSERT INTO allocation VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET assignment = ?2, progress = ?3",
                assignment.id(),
                json(assignment),
                json(progress));
    }

    public boolean saveProgress(String id, Record progress) {
        return update("UPDATE allocation SET progress = ? WHERE id = ?", json(progress), id);
    }

    public void delete(String id) {
        update("DELETE FROM allocation WHERE id = ?", id);
    }

    @Override
    public synchronized void close() throws SQLException {
        connection.close();
    }

    private synchronized boolean update(String sql, String... values) {
        try (PreparedStatement statement = prepare(sql, values)) {
            return statement.executeUpdate() > 0;
        } catch (SQLException e) {
            log.error("Cannot write to {}: {}", file, e.getMessage());
            return false;
        }
    }

    /** Only start-up reads. */
    private synchronized <T> List<T> query(RowReader<T> reader, String sql, String... values) {
        try (PreparedStatement statement = prepare(sql, values);
                ResultSet row = statement.executeQuery()) {
            List<T> found = new ArrayList<>();
            while (row.next()) {
                found.add(reader.read(row));
            }
            return found;
        } catch (SQLException | JacksonException e) {
            throw StateFile.damaged(file, e.getClass().getSimpleName());
        }
    }

    private PreparedStatement prepare(String sql, String... values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int index = 0; index < values.length; index++) {
            statement.setString(index + 1, values[index]);
        }
        return statement;
    }

    private static String json(Record value) {
        return Json.MAPPER.writeValueAsString(value);
    }
}
