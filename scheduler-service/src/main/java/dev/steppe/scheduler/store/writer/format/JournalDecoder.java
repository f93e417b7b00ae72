package dev.steppe.scheduler.store.writer.format;

import dev.steppe.model.Problems;
import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JournalChange;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.table.Table;
import dev.steppe.scheduler.store.table.TableRows;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads what {@link JournalEncoder} wrote, one payload after another. */
public final class JournalDecoder {
    private final AllocationDeltaCodec deltaCodec = new AllocationDeltaCodec();

    /** The unit that has begun and not yet ended. */
    private @Nullable AtomicJournalUnit openUnit;

    /** The table of a whole state that is being read. */
    private @Nullable OpenTable<?, ?> openTable;

    private @Nullable Object @Nullable [] previousParts;

    private record OpenTable<K extends Comparable<? super K>, V>(Table<K, V> table, long index, List<V> rows) {
        OpenTable(Table<K, V> table, long index) {
            this(table, index, new ArrayList<>());
        }

        void add(Object row) {
            rows.add(table.rowType().cast(row));
        }

        ClusterState addTo(ClusterState state) {
            return state.with(table, TableRows.of(table, rows, index));
        }
    }

    /** Returns the unit that this payload completes, if it is the last of one. */
    public Optional<AtomicJournalUnit> accept(JournalEntry entry) {
        ByteBuffer payload = entry.payload();
        previousParts = null;
        try (JsonParser in =
                SmileMapperFactory.MAPPER.createParser(payload.array(), payload.arrayOffset(), payload.remaining())) {
            while (in.nextToken() == JsonToken.START_ARRAY) {
                String op = next(in, String.class);
                if (op.equals(JournalOpCode.END)) {
                    return Optional.of(close());
                }
                read(op, in);
                in.nextToken();
            }
            return Optional.empty();
        } catch (JacksonException | IllegalArgumentException e) {
            // Jackson's own message may quote a stored secret.
            String why = e instanceof JacksonException ? e.getClass().getSimpleName() : e.getMessage();
            throw new JournalException.Unusable(
                    "entry %d cannot be read (%s); if a newer release of Steppe wrote it, upgrade this one"
                            .formatted(entry.position().sequence(), why),
                    e);
        }
    }

    private void read(String op, JsonParser in) {
        if (op.equals(JournalOpCode.TERM) || op.equals(JournalOpCode.COMMIT) || op.equals(JournalOpCode.STATE)) {
            openTable = null; // A new unit discards one that was left unfinished.
        }
        switch (op) {
            case JournalOpCode.TERM -> openUnit = new AtomicJournalUnit.NewTerm();
            case JournalOpCode.COMMIT ->
                openUnit =
                        new AtomicJournalUnit.Changes(next(in, Long.class), next(in, Instant.class), new ArrayList<>());
            case JournalOpCode.STATE ->
                openUnit = new AtomicJournalUnit.WholeState(
                        ClusterState.EMPTY.at(next(in, Long.class)), next(in, String.class));
            case JournalOpCode.TABLE -> {
                closeTable();
                openTable = new OpenTable<>(table(in), next(in, Long.class));
            }
            case JournalOpCode.PUT -> put(table(in), in);
            case JournalOpCode.SIBLING -> sibling(in);
            case JournalOpCode.REPORT ->
                add(new JournalChange.Report(next(in, String.class), next(in, AllocationReport.class)));
            case JournalOpCode.DELETE -> delete(table(in), in);
            default -> throw new IllegalArgumentException("unknown operation " + Problems.quote(op));
        }
    }

    private <K extends Comparable<? super K>, V> void put(Table<K, V> table, JsonParser in) {
        V row = next(in, table.rowType());
        if (row instanceof FeatureVersionRow raised && raised.version() > FeatureVersions.CURRENT) {
            throw new IllegalArgumentException("feature version %d, and this release knows %d"
                    .formatted(raised.version(), FeatureVersions.CURRENT));
        }
        if (row instanceof Allocation allocation) {
            previousParts = AllocationDeltaCodec.partsOf(allocation);
            put(AllocationTable.TABLE, deltaCodec.share(previousParts));
        } else {
            put(table, row);
        }
    }

    private void sibling(JsonParser in) {
        if (previousParts == null || in.nextToken() != JsonToken.START_OBJECT) {
            throw new IllegalArgumentException("a sibling of nothing");
        }
        put(AllocationTable.TABLE, deltaCodec.readDifference(in, previousParts));
    }

    private <K extends Comparable<? super K>, V> void put(Table<K, V> table, V row) {
        if (openTable != null && openTable.table().equals(table)) {
            openTable.add(row);
        } else {
            add(new JournalChange.Put<>(table, row));
        }
    }

    private <K extends Comparable<? super K>> void delete(Table<K, ?> table, JsonParser in) {
        add(new JournalChange.Delete<>(table, next(in, table.keyType())));
    }

    private void closeTable() {
        if (openTable == null) {
            return;
        }
        if (!(openUnit instanceof AtomicJournalUnit.WholeState whole)) {
            throw new IllegalArgumentException("a table outside a state");
        }
        openUnit = new AtomicJournalUnit.WholeState(openTable.addTo(whole.state()), whole.incarnation());
        openTable = null;
    }

    private void add(JournalChange change) {
        if (!(openUnit instanceof AtomicJournalUnit.Changes commit)) {
            throw new IllegalArgumentException("a change outside a commit");
        }
        commit.changes().add(change);
    }

    private AtomicJournalUnit close() {
        closeTable();
        AtomicJournalUnit whole = openUnit;
        if (whole == null) {
            throw new IllegalArgumentException("an end without a beginning");
        }
        openUnit = null;
        return whole;
    }

    private static Table<?, ?> table(JsonParser in) {
        String name = next(in, String.class);
        return TableRegistry.named(name)
                .orElseThrow(() -> new IllegalArgumentException("unknown table " + Problems.quote(name)));
    }

    private static <T> T next(JsonParser in, Class<T> type) {
        if (in.nextToken() == JsonToken.VALUE_NULL) {
            throw new IllegalArgumentException("a missing value");
        }
        return in.readValueAs(type);
    }
}
