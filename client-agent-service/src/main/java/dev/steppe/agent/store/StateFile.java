package dev.steppe.agent.store;

import dev.steppe.agent.workspace.Directories;
import dev.steppe.kit.settings.StartupFailure;
import dev.steppe.kit.trust.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import org.sqlite.JDBC;

/** Creates, checks and opens the SQLite file of the agent's state. */
final class StateFile {
    static final String NAME = "agent.db";
    static final int VERSION = 1;

    private StateFile() {}

    static Connection open(Path directory) throws IOException, SQLException {
        Path file = directory.resolve(NAME);
        if (Files.exists(file)) {
            checkCopyOf(file);
        } else {
            create(file);
        }
        // A commit survives the agent's death. It need not survive the machine's, because no task does.
        return connect(
                file, "PRAGMA locking_mode = EXCLUSIVE", "PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL");
    }

    static StartupFailure damaged(Path file, String how) {
        return new StartupFailure(("the agent's state in %s is corrupt (%s); restore it, or end this node's tasks and"
                        + " remove the directory to join as a new node")
                .formatted(file, how));
    }

    /** The file appears whole or not at all, and already holds the node's identity. */
    private static void create(Path file) throws IOException, SQLException {
        Path draft = file.resolveSibling(NAME + ".new");
        Files.deleteIfExists(draft);
        Files.setAttribute(Files.createFile(draft), "unix:mode", 0600);
        connect(
                        draft,
                        "BEGIN",
                        "CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
                        "CREATE TABLE allocation (id TEXT PRIMARY KEY, assignment TEXT NOT NULL, progress TEXT NOT NULL)",
                        "INSERT INTO setting VALUES ('identity', json_object('ID', '%s', 'Secret', '%s'))"
                                .formatted(UUID.randomUUID(), Secrets.random()),
                        "PRAGMA user_version = " + VERSION,
                        "COMMIT")
                .close();
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    /** SQLite may write to a file that it only reads, and one that is refused must stay as it was. */
    private static void checkCopyOf(Path file) throws IOException {
        Path scratch = Files.createTempDirectory("steppe-agent-");
        try {
            for (String name : List.of(NAME, NAME + "-wal")) {
                if (Files.exists(file.resolveSibling(name))) {
                    Files.copy(file.resolveSibling(name), scratch.resolve(name));
                }
            }
            try (Connection copy = connect(scratch.resolve(NAME))) {
                check(copy, file);
            }
        } catch (SQLException e) {
            throw damaged(file, String.valueOf(e.getMessage()));
        } finally {
            Directories.delete(scratch);
        }
    }

    private static void check(Connection copy, Path file) throws SQLException {
        int version = Integer.parseInt(ask(copy, "PRAGMA user_version"));
        if (version > VERSION) {
            throw new StartupFailure("%s was written by a newer Steppe (format %d; this one reads %d); run that release"
                    .formatted(file, version, VERSION));
        }
        String sound = """
                SELECT EXISTS (SELECT 1 FROM setting WHERE name = 'identity')
                  AND NOT EXISTS (SELECT 1 FROM setting WHERE NOT json_valid(value))
                  AND NOT EXISTS (SELECT 1 FROM allocation WHERE NOT (json_valid(assignment) AND json_valid(progress)))
                """;
        if (version < 1
                || !ask(copy, "PRAGMA integrity_check").equals("ok")
                || !ask(copy, sound).equals("1")) {
            throw damaged(file, "it fails its integrity check");
        }
    }

    private static String ask(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            return row.next() ? row.getString(1) : "";
        }
    }

    private static Connection connect(Path file, String... statements) throws SQLException {
        Connection connection = JDBC.createConnection("jdbc:sqlite:" + file.toUri(), new Properties());
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
        return connection;
    }
}
