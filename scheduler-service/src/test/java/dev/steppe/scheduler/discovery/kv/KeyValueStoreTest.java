package dev.steppe.scheduler.discovery.kv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.scheduler.discovery.kv.KeyOperation.Verb;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable.StoredKey;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.TableRows;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeyValueStoreTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();

    @Test
    void aWriteThatChangesNothingKeepsTheIndex() {
        run(step(Verb.SET, "a"));
        long index = writer.state().index();
        run(step(Verb.SET, "a"));

        assertThat(writer.state().index()).isEqualTo(index);
    }

    @Test
    void aFailedTransactionChangesNothingAndNamesEveryFailedStep() {
        run(step(Verb.SET, "a"));
        ClusterState before = writer.state();

        assertThatThrownBy(() -> run(
                        step(Verb.DELETE_TREE, ""),
                        step(Verb.GET, "a"),
                        step(Verb.SET, "b"),
                        step(Verb.CHECK_NOT_EXISTS, "b")))
                .isInstanceOfSatisfying(
                        KeyTransactionCommand.RolledBackException.class,
                        e -> assertThat(e.errors)
                                .extracting(KeyTransactionCommand.StepError::opIndex)
                                .containsExactly(1, 3));
        assertThat(writer.state()).isSameAs(before);
    }

    @Test
    void aTreeIsShownAsItWasAtItsStep() {
        assertThat(run(step(Verb.SET, "a/1"), step(Verb.GET_TREE, "a/"), step(Verb.DELETE_TREE, "a/")))
                .extracting(KeyValuePair::value)
                .containsExactly(null, "dg==");
    }

    /** Blocking queries rely on this, on a scheduler that has just loaded a snapshot too. */
    @Test
    void aPrefixsIndexRisesWithEachChangeBelowItAndNeverFalls() {
        Random random = new Random(1);
        List<String> keys = List.of("a", "a/", "a/x", "a/x/1", "a/y/1", "ab", "b/x");
        List<String> prefixes = List.of("", "a", "a/", "a/x", "a/y/", "b/", "c/");
        for (int round = 0; round < 2_000; round++) {
            KeyValueTable before = writer.state().keys();
            Verb verb =
                    List.of(Verb.SET, Verb.SET, Verb.DELETE, Verb.DELETE_TREE).get(random.nextInt(4));
            run(new KeyOperation(verb, keys.get(random.nextInt(keys.size())), "", round, 0, ""));
            if (random.nextInt(10) == 0) {
                TableRows<String, StoredKey> rows = writer.state().keys().rows();
                writer.load(ClusterState.NEW
                        .at(writer.state().index())
                        .load(KeyValueTable.TABLE, rows.all(), rows.index()));
            }
            KeyValueTable after = writer.state().keys();
            for (String prefix : prefixes) {
                boolean changed = !before.withPrefix(prefix)
                        .toList()
                        .equals(after.withPrefix(prefix).toList());
                assertThat(after.indexOfPrefix(prefix))
                        .as("%s in round %d", prefix, round)
                        .isGreaterThanOrEqualTo(before.indexOfPrefix(prefix) + (changed ? 1 : 0));
            }
        }
    }

    @Test
    void aPrefixsIndexIgnoresWritesBesideIt() {
        run(step(Verb.SET, "app/a/1"), step(Verb.SET, "other/1"));
        long index = writer.state().keys().indexOfPrefix("app/a/");
        run(step(Verb.SET, "app/b/1"), step(Verb.DELETE, "other/1"));

        assertThat(writer.state().keys().indexOfPrefix("app/a/")).isEqualTo(index);
    }

    @Test
    void aFullStoreRefusesToGrowButNotToShrink() {
        String large = KeyOperation.encode(new byte[KeyValuePair.MAX_VALUE_BYTES]);
        int fitting = (int) (KeyTransactionCommand.MAX_STORE_BYTES / KeyValuePair.MAX_VALUE_BYTES) - 1;
        IntStream.range(0, fitting).forEach(number -> run(new KeyOperation(Verb.SET, "k" + number, large, 0, 0, "")));
        KeyOperation oneMore = new KeyOperation(Verb.SET, "more", large, 0, 0, "");

        assertThatThrownBy(() -> run(oneMore)).hasMessageContaining("the key-value store is full");
        assertThat(run(oneMore, step(Verb.DELETE, "k0"))).hasSize(1);
    }

    @Test
    void keysThatNoUrlCouldNameAndValuesThatAreTooLargeAreRefused() {
        for (String key :
                List.of("", "/a", "a//b", "a/../b", ".", "a\0", "k".repeat(KeyValuePair.MAX_KEY_LENGTH + 1))) {
            assertThatThrownBy(() -> step(Verb.SET, key)).as(key).isInstanceOf(Refusal.class);
        }
        assertThat(run(step(Verb.SET, "a/.lock"), step(Verb.SET, "folder/"), step(Verb.SET, "ü ?#%;")))
                .hasSize(3);
        assertThatThrownBy(() -> KeyOperation.encode(new byte[KeyValuePair.MAX_VALUE_BYTES + 1]))
                .hasMessageContaining("524288");
    }

    @Test
    void nothingIsStoredBeforeTheUpgradeIsFinished() {
        writer.load(ClusterState.EMPTY);

        assertThatThrownBy(() -> run(step(Verb.SET, "a")))
                .isInstanceOfSatisfying(Refusal.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.UPGRADE_REQUIRED));
    }

    private static KeyOperation step(Verb verb, String key) {
        return new KeyOperation(verb, key, "dg==", 0, 0, "");
    }

    private List<KeyValuePair> run(KeyOperation... steps) {
        return writer.run(new KeyTransactionCommand(List.of(steps))).stream()
                .flatMap(shown -> shown)
                .toList();
    }
}
