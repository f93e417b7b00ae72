package dev.steppe.agent.workspace.store;

import static dev.steppe.model.allocation.ClientStatus.COMPLETE;
import static dev.steppe.model.allocation.ClientStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeScheduler;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.node.Node;
import dev.steppe.model.protocol.Assignment;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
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

        try (AgentTestHarness rig = new AgentTestHarness(directory)) {
            rig.scheduler().await("finished", COMPLETE);
            assertThat(rig.events("finished", "main")).containsExactly("Received", "Started", "Terminated");
            FakeScheduler.until(
                    () -> rig.scheduler().report("running").toString(), text -> text.contains("Failed Restoring Task"));
            assertThat(rig.scheduler().registrations().getFirst().node())
                    .extracting(Node::id, Node::meta)
                    .containsExactly("fixture-node", Map.of("zone", "z"));
        }
    }

    @Test
    void nothingThatTheAgentKeepsHoldsASecretInTheClearNotEvenFromFormatOne() throws Exception {
        String formatOne =
                Files.readString(Path.of(getClass().getResource("agent-1.sql").toURI()));
        execute(
                formatOne
                        + "INSERT INTO setting VALUES ('old', printf('%.9000c', 'x') || 'deleted-secret'); DELETE FROM setting WHERE name = 'old';");
        assertThat(filesHolding("deleted-secret")).isNotEmpty();

        try (AgentTestHarness rig = new AgentTestHarness(directory)) {
            rig.run(
                    TestAssignments.service(
                            "",
                            TestAssignments.task(
                                    "main", ": in-argument; " + TestAssignments.IDLE, "'Env': {'PASSWORD': 'in-env'}")),
                    RUNNING);

            assertThat(rig.scheduler().registrations().getFirst().secret()).isEqualTo("not-a-secret");
            assertThat(List.of("not-a-secret", "deleted-secret", "in-argument", "in-env"))
                    .allSatisfy(secret -> assertThat(filesHolding(secret)).isEmpty());
        }
    }

    /** The fixture holds the same as that of format 1, under a key of all zeros. Never change it. */
    @Test
    void stateOfFormatTwoIsTakenUpWithAKeyFromElsewhere(@TempDir Path elsewhere) throws Exception {
        execute(Files.readString(Path.of(getClass().getResource("agent-2.sql").toURI())));
        Path key = Files.writeString(elsewhere.resolve("key"), "0".repeat(64));

        try (AgentTestHarness rig = new AgentTestHarness(directory, "--state-key-file", key.toString())) {
            rig.scheduler().await("finished", COMPLETE);
            assertThat(rig.scheduler().registrations().getFirst().node().id()).isEqualTo("fixture-node");
            assertThat(directory.resolve("state.key")).doesNotExist();
        }
    }

    @Test
    void stateStaysInTheFirstReleasesFormatUntilTheClusterIsRaised() throws Exception {
        Assignment assignment = TestAssignments.service("", TestAssignments.task(": in-argument"));
        var progress = new AgentStore.NodeIdentity("any", "record");
        withStore(store -> {
            store.observeFeatureVersion(1);
            store.save(assignment, progress);
            assertThat(store.featureVersion()).isEqualTo(1);
        });
        try (Connection connection =
                DriverManager.getConnection("jdbc:sqlite:" + directory.resolve(AgentDatabaseOpener.NAME))) {
            assertThat(
                            AgentDatabaseOpener.queryString(
                                    connection,
                                    "SELECT user_version || typeof(assignment) || json_valid(progress) FROM pragma_user_version, allocation"))
                    .isEqualTo("1text1");
        }

        withStore(store -> {
            store.observeFeatureVersion(2);
            store.save(assignment.withId("later"), progress);
        });

        assertThat(filesHolding("in-argument")).isEmpty();
        withStore(store -> {
            store.observeFeatureVersion(1);
            assertThat(store.featureVersion()).isEqualTo(2);
            assertThat(store.allocations(AgentStore.NodeIdentity.class))
                    .extracting(AgentStore.SavedAllocation::assignment)
                    .containsExactly(assignment, assignment.withId("later"));
        });
    }

    @Test
    void stateWithoutItsKeyIsRefusedUntouched() throws Exception {
        open();
        Files.writeString(directory.resolve("state.key"), "0".repeat(64));
        assertRefusedUntouched("does not open it");
        Files.delete(directory.resolve("state.key"));
        assertRefusedUntouched("is missing; put the key back");
    }

    @Test
    void recordsNeedNoNewRoomOnceRoomIsKeptNotEvenAfterARestart() throws Exception {
        Assignment assignment = TestAssignments.service("", TestAssignments.task(TestAssignments.IDLE));
        withStore(AgentStore::maintain);
        long kept = bytesOfState();

        withStore(store -> IntStream.range(0, 2_000)
                .forEach(n -> assertThat(
                                store.save(assignment.withId("id-" + n % 200), new AgentStore.NodeIdentity("", "" + n)))
                        .isTrue()));

        assertThat(bytesOfState()).isEqualTo(kept);
    }

    @Test
    void aWriteThatFailedIsMadeAgain() throws Exception {
        open();
        execute(
                "CREATE TRIGGER full BEFORE INSERT ON allocation WHEN NOT EXISTS (SELECT 1 FROM setting WHERE name = 'room') BEGIN SELECT RAISE(FAIL, 'full'); END");
        Assignment assignment = TestAssignments.service("", TestAssignments.task(TestAssignments.IDLE));
        var progress = new AgentStore.NodeIdentity("any", "record");

        withStore(store -> {
            assertThat(store.save(assignment, progress)).isFalse();
            store.maintain();
            assertThat(List.of(store.isStored(assignment.id()), store.isDiskFull()))
                    .containsExactly(false, true);

            store.saveSetting("room", progress);
            store.maintain();

            assertThat(List.of(store.isStored(assignment.id()), store.isDiskFull()))
                    .containsExactly(true, false);
            assertThat(store.allocations(AgentStore.NodeIdentity.class))
                    .containsExactly(new AgentStore.SavedAllocation<>(assignment, progress));
        });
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
        Files.writeString(directory.resolve(AgentDatabaseOpener.NAME), content);

        assertRefusedUntouched("corrupt");
    }

    @Test
    void aDirectoryThatAnotherAgentHoldsIsRefused() throws IOException {
        try (var _ = new AgentDataDirectory(new AgentStoreSettings(directory, false, null))) {
            assertThatThrownBy(this::open).isInstanceOf(StartupException.class).hasMessageContaining("in use");
        }
    }

    private void assertRefusedUntouched(String cause) throws IOException {
        Map<Path, String> before = contents();
        assertThatThrownBy(this::open).isInstanceOf(StartupException.class).hasMessageContaining(cause);
        assertThat(contents()).isEqualTo(before);
    }

    private void open() throws IOException, SQLException {
        withStore(store -> store.observeFeatureVersion(2));
    }

    private void withStore(Consumer<AgentStore> work) throws IOException, SQLException {
        try (AgentDataDirectory held = new AgentDataDirectory(new AgentStoreSettings(directory, false, null));
                AgentStore store = new AgentStore(held, new DiskSpaceReserve(held))) {
            work.accept(store);
        }
    }

    private long bytesOfState() throws IOException {
        return Files.size(directory.resolve("agent.db")) + Files.size(directory.resolve("agent.db-wal"));
    }

    private List<Path> filesHolding(String text) throws IOException {
        List<Path> found = new ArrayList<>();
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(text)) {
                    found.add(file);
                }
            }
        }
        return found;
    }

    private void execute(String script) throws SQLException {
        try (Connection connection =
                        DriverManager.getConnection("jdbc:sqlite:" + directory.resolve(AgentDatabaseOpener.NAME));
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
