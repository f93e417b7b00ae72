package dev.steppe.agent.workspace.store;

import dev.steppe.agent.workspace.DirectoryOperations;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.JDBC;
import tools.jackson.core.JacksonException;

/**
 * Opens the agent's SQLite file, after checking it. Format 1 holds its values as JSON text. Format 2 holds the same JSON,
 * encrypted by {@link AgentStateCipher}. A new file is of format 1, which every release reads, until it is {@link
 * #migrated}.
 */
record AgentDatabaseOpener(Path path, AgentStateCipher cipher, int format, Connection connection) {
    static final String NAME = "agent.db";
    static final String IDENTITY = "identity";
    static final int VERSION = 2;

    private static final Logger log = LoggerFactory.getLogger(AgentDatabaseOpener.class);

    static AgentDatabaseOpener open(Path directory, Path keyFile) throws IOException, SQLException {
        Path file = directory.resolve(NAME);
        Optional<AgentStateCipher> found = AgentStateCipher.read(keyFile);
        int version = Files.exists(file) ? checkCopyOf(file, found, keyFile) : 0;
        AgentStateCipher cipher = found.isPresent() ? found.get() : AgentStateCipher.create(keyFile);
        if (version == 0) {
            install(draft(file, cipher, 1, List.of(identityFor(directory, cipher))), file);
        }
        return connected(file, cipher, Math.max(version, 1));
    }

    /**
     * Rewrites a file of format 1 in the current format, and returns what replaces this object. The rows go to a new file,
     * so that no page of plain text is left. If that cannot be written, this object stays usable.
     */
    AgentDatabaseOpener migrated() throws IOException, SQLException {
        Path draft = draft(path, cipher, VERSION, rows(connection));
        // Closing folds the log into the old file, so nothing is lost if the agent dies before the new one is in place.
        connection.close();
        int installed = format;
        try {
            if (!Files.exists(walOf(path))) {
                install(draft, path);
                installed = VERSION;
            }
        } catch (IOException e) {
            log.warn("Cannot replace {}: {}", path, e.toString());
        }
        return connected(path, cipher, installed);
    }

    /** A value's JSON as this file stores it. */
    Object encode(String name, byte[] json) {
        return encode(cipher, format, name, json);
    }

    byte[] decode(String name, byte[] stored) {
        return format == 1 ? stored : cipher.decrypt(name, stored).orElseThrow();
    }

    /** The first release checks its values with SQLite's {@code json_valid}, which takes text and no blob. */
    private static Object encode(AgentStateCipher cipher, int format, String name, byte[] json) {
        return format == 1 ? new String(json, StandardCharsets.UTF_8) : cipher.encrypt(name, json);
    }

    private static AgentDatabaseOpener connected(Path file, AgentStateCipher cipher, int format) throws SQLException {
        // A commit survives the agent's death. It need not survive the machine's, because no task does.
        return new AgentDatabaseOpener(
                file,
                cipher,
                format,
                connect(
                        file,
                        "PRAGMA locking_mode = EXCLUSIVE",
                        "PRAGMA journal_mode = WAL",
                        "PRAGMA synchronous = NORMAL"));
    }

    static Path walOf(Path file) {
        return file.resolveSibling(NAME + "-wal");
    }

    /** Copies the node's identity to a separate file, so that the node keeps its ID if the database is lost. */
    void backUpIdentity(byte[] identity) {
        Path copy = path.resolveSibling(IDENTITY);
        try {
            if (!Arrays.equals(identity, readIdentity(copy, cipher).orElse(null))) {
                OwnerOnlyFiles.write(copy, cipher.encrypt(IDENTITY, identity));
            }
        } catch (IOException e) {
            log.warn("Cannot write {}: {}", copy, e.toString());
        }
    }

    static StartupException corruptionError(Path file, String reason) {
        return new StartupException(
                ("the agent's state in %s is corrupt (%s); restore it, or remove it: the agent then ends"
                                + " the tasks that it finds, and starts those that are still wanted")
                        .formatted(file, reason));
    }

    /** A row's name or ID, and its other columns. */
    private record Row(String table, String name, List<byte[]> values) {}

    private static Row identityFor(Path directory, AgentStateCipher cipher) throws IOException {
        Optional<byte[]> earlier = readIdentity(directory.resolve(IDENTITY), cipher);
        if (earlier.isPresent()) {
            log.warn(
                    "{} is missing; this node keeps its identity, but cannot adopt its tasks", directory.resolve(NAME));
        }
        byte[] identity = earlier.orElseGet(
                () -> Json.bytes(new AgentStore.NodeIdentity(UUID.randomUUID().toString(), Secrets.random())));
        return new Row("setting", IDENTITY, List.of(identity));
    }

    private static Optional<byte[]> readIdentity(Path copy, AgentStateCipher cipher) throws IOException {
        return Files.exists(copy) ? cipher.decrypt(IDENTITY, Files.readAllBytes(copy)) : Optional.empty();
    }

    /** Writes a whole database beside {@code file}, and returns its path. */
    private static Path draft(Path file, AgentStateCipher cipher, int format, List<Row> rows)
            throws IOException, SQLException {
        Path temporary = OwnerOnlyFiles.createTemporaryFor(file);
        try (Connection fresh = connect(
                temporary,
                "BEGIN",
                "CREATE TABLE setting (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
                "CREATE TABLE allocation (id TEXT PRIMARY KEY, assignment BLOB NOT NULL, progress BLOB NOT NULL)")) {
            for (Row row : rows) {
                String sql = "INSERT INTO " + row.table() + " VALUES (?"
                        + ", ?".repeat(row.values().size()) + ")";
                execute(
                        fresh,
                        sql,
                        row.name(),
                        row.values().stream()
                                .map(value -> encode(cipher, format, row.name(), value))
                                .toList());
            }
            execute(fresh, "PRAGMA user_version = " + format, "COMMIT");
        }
        return temporary;
    }

    private static void install(Path draft, Path file) throws IOException {
        Files.deleteIfExists(walOf(file)); // SQLite would replay an earlier file's log into the new one.
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    /**
     * Checks a copy of the file, and returns its format. SQLite may write to a file that it only reads, and a refused
     * file must stay unchanged.
     */
    private static int checkCopyOf(Path file, Optional<AgentStateCipher> cipher, Path keyFile) throws IOException {
        Path scratch = Files.createTempDirectory("steppe-agent-");
        try {
            for (Path part : List.of(file, walOf(file))) {
                if (Files.exists(part)) {
                    Files.copy(part, scratch.resolve(part.getFileName()));
                }
            }
            try (Connection copy = connect(scratch.resolve(NAME))) {
                return check(copy, file, cipher, keyFile);
            }
        } catch (SQLException e) {
            throw corruptionError(file, String.valueOf(e.getMessage()));
        } finally {
            DirectoryOperations.delete(scratch);
        }
    }

    private static int check(Connection copy, Path file, Optional<AgentStateCipher> cipher, Path keyFile)
            throws SQLException {
        int version = Integer.parseInt(queryString(copy, "PRAGMA user_version"));
        if (version > VERSION) {
            throw new StartupException(
                    "%s was written by a newer Steppe (format %d; this one reads %d); run that release"
                            .formatted(file, version, VERSION));
        }
        if (version < 1
                || !queryString(copy, "PRAGMA integrity_check").equals("ok")
                || queryString(copy, "SELECT name FROM setting WHERE name = 'identity'")
                        .isEmpty()) {
            throw corruptionError(file, "it fails its integrity check");
        }
        if (version > 1 && cipher.isEmpty()) {
            throw new StartupException(
                    "%s is encrypted, and its key %s is missing; put the key back, or name it with --state-key-file"
                            .formatted(file, keyFile));
        }
        for (Row row : rows(copy)) {
            for (byte[] value : row.values()) {
                if (version == 1
                        ? !isJson(value)
                        : cipher.orElseThrow().decrypt(row.name(), value).isEmpty()) {
                    throw corruptionError(
                            file, version == 1 ? "a value is not JSON" : "the key in " + keyFile + " does not open it");
                }
            }
        }
        return version;
    }

    private static boolean isJson(byte[] value) {
        try {
            return Json.MAPPER.readTree(value).isObject();
        } catch (JacksonException _) {
            return false;
        }
    }

    private static List<Row> rows(Connection connection) throws SQLException {
        List<Row> rows = new ArrayList<>();
        for (String table : List.of("setting", "allocation")) {
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery("SELECT * FROM " + table + " ORDER BY rowid")) {
                while (row.next()) {
                    List<byte[]> values = new ArrayList<>();
                    for (int column = 2; column <= row.getMetaData().getColumnCount(); column++) {
                        values.add(row.getBytes(column));
                    }
                    rows.add(new Row(table, row.getString(1), values));
                }
            }
        }
        return rows;
    }

    /** Runs a statement whose parameters are a row's name and then its values. Returns how many rows it changed. */
    static int execute(Connection connection, String sql, String name, List<Object> values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setString(1, name);
            for (int index = 0; index < values.size(); index++) {
                statement.setObject(index + 2, values.get(index));
            }
            return statement.executeUpdate();
        }
    }

    static void execute(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    static String queryString(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            return row.next() ? row.getString(1) : "";
        }
    }

    private static Connection connect(Path file, String... statements) throws SQLException {
        Connection connection = JDBC.createConnection("jdbc:sqlite:" + file.toUri(), new Properties());
        try {
            execute(connection, statements);
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
        return connection;
    }
}
