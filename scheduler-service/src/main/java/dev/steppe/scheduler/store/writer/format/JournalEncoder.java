package dev.steppe.scheduler.store.writer.format;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.AllocationTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.JournalChange;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.table.Table;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/**
 * Writes a commit or a whole state as payloads of about a megabyte each. A reader applies the unit only at its last
 * payload.
 */
public final class JournalEncoder {
    private static final int PAYLOAD_BYTES = 1 << 20;
    private static final Comparator<Allocation> SIBLINGS_TOGETHER =
            Comparator.comparingLong(Allocation::allocModifyIndex).thenComparing(Allocation::group);

    private final Consumer<byte[]> sink;
    private final ByteArrayOutputStream buffer = new ByteArrayOutputStream(1024);
    private JsonGenerator out = SmileMapperFactory.MAPPER.createGenerator(buffer);
    private @Nullable Object @Nullable [] previousParts;

    private JournalEncoder(Consumer<byte[]> sink) {
        this.sink = sink;
    }

    /**
     * Writes a new leader's first entry. It changes no state, and discards any unit that the last leader left
     * unfinished.
     */
    public static void term(Consumer<byte[]> sink) {
        JournalEncoder encoder = new JournalEncoder(sink);
        encoder.write(JournalOpCode.TERM);
        encoder.finish();
    }

    public static List<byte[]> commit(StateCommit commit) {
        List<byte[]> payloads = new ArrayList<>(1);
        JournalEncoder encoder = new JournalEncoder(payloads::add);
        encoder.write(JournalOpCode.COMMIT, commit.index(), commit.time());
        commit.changes().forEach(encoder::change);
        encoder.finish();
        return payloads;
    }

    /** The same state gives the same bytes each time. */
    public static void state(ClusterState state, String incarnation, Consumer<byte[]> sink) {
        JournalEncoder encoder = new JournalEncoder(sink);
        encoder.write(JournalOpCode.STATE, state.index(), incarnation);
        for (Table<?, ?> table : TableRegistry.TABLES) {
            if (FeatureVersions.since(table.rowType()) > state.featureVersion()) {
                continue; // It has no rows yet, and an older release would refuse even its name.
            }
            encoder.write(JournalOpCode.TABLE, table.name(), state.rows(table).index());
            if (table.equals(AllocationTable.TABLE)) {
                encoder.allocations(state.allocations());
            } else {
                state.rows(table).all().forEach(row -> encoder.put(table, row));
            }
        }
        encoder.finish();
    }

    private void allocations(AllocationTable allocations) {
        for (JobKey job : allocations.jobKeys()) {
            allocations.ofJob(job).stream()
                    .sorted(SIBLINGS_TOGETHER)
                    .forEachOrdered(row -> put(AllocationTable.TABLE, row));
        }
    }

    private void change(JournalChange change) {
        switch (change) {
            case JournalChange.Put<?, ?> put -> put(put.table(), put.row());
            case JournalChange.Delete<?, ?> delete ->
                write(JournalOpCode.DELETE, delete.table().name(), delete.key());
            case JournalChange.Report report -> write(JournalOpCode.REPORT, report.allocationId(), report.report());
        }
    }

    private void put(Table<?, ?> table, Object row) {
        if (!(row instanceof Allocation allocation)) {
            write(JournalOpCode.PUT, table.name(), row);
            return;
        }
        @Nullable Object[] parts = AllocationDeltaCodec.partsOf(allocation);
        cutIfFull();
        if (previousParts == null) {
            write(JournalOpCode.PUT, table.name(), row);
        } else {
            out.writeStartArray().writeString(JournalOpCode.SIBLING);
            AllocationDeltaCodec.writeDifference(out, previousParts, parts);
            out.writeEndArray();
        }
        previousParts = parts;
    }

    private void write(String op, Object... values) {
        cutIfFull();
        out.writeStartArray().writeString(op);
        for (Object value : values) {
            out.writePOJO(value);
        }
        out.writeEndArray();
    }

    private void cutIfFull() {
        if (buffer.size() >= PAYLOAD_BYTES) {
            emit();
            out = SmileMapperFactory.MAPPER.createGenerator(buffer);
            previousParts = null;
        }
    }

    private void finish() {
        write(JournalOpCode.END);
        emit();
    }

    private void emit() {
        out.close();
        sink.accept(buffer.toByteArray());
        buffer.reset();
    }
}
