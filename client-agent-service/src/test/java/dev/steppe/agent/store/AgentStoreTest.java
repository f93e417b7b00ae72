package dev.steppe.agent.store;

import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.Rig;
import dev.steppe.kit.settings.StartupFailure;
import dev.steppe.model.node.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AgentStoreTest {
    @TempDir
    Path directory;

    /** The fixture was written by the first release, with one allocation finished and one running. Never change it. */
    @Test
    void stateOfFormatOneIsTakenUp() throws Exception {
        execute(Files.readString(Path.of(getClass().getResource("agent-1.sql").toURI())));

        try (Rig rig = new Rig(directory)) {
            rig.scheduler().await("finished", COMPLETE);
            assertThat(rig.events("finished", "main")).containsExactly("Received", "Started", "Terminated");
            FakeScheduler.until(
                    () -> rig.scheduler().report("running").toString(), text -> text.contains("Failed Restoring Task"));
            assertThat(rig.scheduler().registrations().getFirst().node())
                    .extracting(Node::id, Node::meta)
                    .containsExactly("fixture-node", Map.of("zone", "z"));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "PRAGMA user_version = 99 | newer Steppe",
                "DROP TABLE allocation | corrupt",
                "DELETE FROM setting | corrupt",
                "INSERT INTO allocation VALUES ('a', '{', '{}') | corrupt"
            })
    void stateThatIsNewerOrDamagedIsRefusedUntouched(String damage, String cause) throws Exception {
        open();
        execute(damage);

        assertRefusedUntouched(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "this is not a database, though it is long enough to be taken for the start of one"})
    void aFileThatIsNoDatabaseIsRefusedUntouched(String content) throws Exception {
        open();
        Files.writeString(directory.resolve(StateFile.NAME), content);

        assertRefusedUntouched("corrupt");
    }

    @Test
    void aDirectoryThatAnotherAgentHoldsIsRefused() throws IOException {
        try (var _ = new AgentDirectory(new StoreSettings(directory, false))) {
            assertThatThrownBy(this::open).isInstanceOf(StartupFailure.class).hasMessageContaining("in use");
        }
    }

    private void assertRefusedUntouched(String cause) throws IOException {
        Map<Path, String> before = contents();
        assertThatThrownBy(this::open).isInstanceOf(StartupFailure.class).hasMessageContaining(cause);
        assertThat(contents()).isEqualTo(before);
    }

    private void open() throws IOException, SQLException {
        try (AgentDirectory held = new AgentDirectory(new StoreSettings(directory, false))) {
            new AgentStore(held).close();
        }
    }

    private void execute(String script) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + directory.resolve(StateFile.NAME));
                Statement statement = connection.createStatement()) {
            statement.executeUpdate(script);
        }
    }

    private Map<Path, String> contents() throws IOException {
        Map<Path, String> contents = new HashMap<>();
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                contents.put(file, HexFormat.of().formatHex(Files.readAllBytes(file)));
            }
        }
        return contents;
    }
}
