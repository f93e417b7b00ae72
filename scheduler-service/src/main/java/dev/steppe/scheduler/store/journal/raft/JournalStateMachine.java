package dev.steppe.scheduler.store.journal.raft;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.SnapshotRetentionPolicy;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.FileSystemUtils;

/**
 * What Ratis applies committed entries to. It holds no cluster state, only the journal's head, the snapshot, and where in
 * the Raft log each append since the snapshot lies. The replica reads the entries from that log at its own pace.
 *
 * <p>Ratis calls in while it holds its own lock, so no method may call Ratis while it holds this object's.
 */
final class JournalStateMachine extends BaseStateMachine implements StateMachineStorage {
    static final Message ACCEPTED = Message.valueOf("accepted");

    private static final int APPENDS_PER_READ = 32;
    private static final int FRAGMENTS_PER_READ = 8;

    /** An append's place in the Raft log: its fragments come after {@code before}, and end with {@code last}. */
    private record AppendSpan(TermIndex before, TermIndex last) {}

    private final Path group;
    private final String id;
    private final Runnable changed;

    /** By the sequence of each append's last entry. */
    private final NavigableMap<Long, AppendSpan> appends = new TreeMap<>();

    private AppendFragments fragments = new AppendFragments();
    private TermIndex beforeFragments = TermIndex.INITIAL_VALUE;
    private volatile JournalPosition head = JournalPosition.START;
    private volatile @Nullable RaftSnapshotFile snapshot;
    private volatile @Nullable JournalPosition staged;
    private volatile boolean installing;
    private volatile boolean admitted;
    private volatile @Nullable String failure;

    /** @param changed called whenever the head, the leader or the configuration has changed */
    JournalStateMachine(Path group, String id, Runnable changed) throws IOException {
        this.group = group;
        this.id = id;
        this.changed = changed;
        Files.deleteIfExists(partial());
        FileSystemUtils.deleteRecursively(installations());
        reinitialize();
    }

    synchronized JournalStatus status(JournalStatus.@Nullable LeaseHolder holder) {
        RaftSnapshotFile current = snapshot;
        return new JournalStatus(head, head.sequence(), holder, current == null ? null : current.snapshot());
    }

    JournalPosition head() {
        return head;
    }

    /** Whether a configuration that lists this server has been applied. */
    boolean isAdmitted() {
        return admitted;
    }

    /** Why the log can take no more writes. Only a restart of Ratis clears this. */
    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    void fail(String why) {
        failure = requireNonNullElse(failure, why);
        changed.run();
    }

    List<JournalEntry> read(RaftLog log, long sequence) throws IOException {
        List<AppendSpan> spans;
        synchronized (this) {
            spans = appends.tailMap(sequence, false).values().stream()
                    .limit(APPENDS_PER_READ)
                    .toList();
        }
        List<JournalEntry> entries = new ArrayList<>();
        long bytes = 0;
        for (int i = 0; i < spans.size() && bytes < FRAGMENTS_PER_READ * (long) AppendFragments.FRAGMENT_BYTES; i++) {
            AppendFragments append = new AppendFragments();
            for (long index = spans.get(i).before().getIndex() + 1;
                    index <= spans.get(i).last().getIndex();
                    index++) {
                LogEntryProto fragment = log.get(index);
                if (fragment == null) {
                    throw new JournalException("the journal was trimmed while it was being read");
                }
                bytes += fragment.getSerializedSize();
                entries.addAll(append.accept(fragment));
            }
        }
        entries.removeIf(entry -> entry.position().sequence() <= sequence);
        return entries;
    }

    Optional<JournalEntry> chunk(int number) throws IOException {
        RaftSnapshotFile current = snapshot;
        return current == null ? Optional.empty() : current.chunk(number);
    }

    void stage(int number, JournalEntry chunk) throws IOException {
        if (number > 0 && !chunk.previous().equals(staged)) {
            throw JournalException.Rejected.outOfOrder();
        }
        staged = null;
        try {
            RaftSnapshotFile.stage(partial(), number, chunk);
        } catch (IOException e) {
            Files.deleteIfExists(partial()); // on a full disk, the log needs the room
            throw e;
        }
        staged = chunk.position();
    }

    void publish(RaftLog log, JournalSnapshot next) throws IOException {
        boolean inThisLog = next.at().equals(head())
                || !AppendFragments.continuing(next.at(), read(log, next.at().sequence()))
                        .isEmpty();
        if (!next.end().equals(staged) || !inThisLog) {
            throw JournalException.Rejected.outOfOrder();
        }
        staged = null;
        RaftSnapshotFile.finish(partial());
        synchronized (this) {
            Map.Entry<Long, AppendSpan> append = appends.ceilingEntry(next.at().sequence());
            TermIndex covers = append == null
                    ? TermIndex.INITIAL_VALUE
                    : append.getKey() == next.at().sequence()
                            ? append.getValue().last()
                            : append.getValue().before();
            RaftSnapshotFile current = snapshot;
            if (installing
                    || covers.getIndex()
                            <= (current == null ? -1 : current.covers().getIndex())) {
                throw new JournalException.Rejected("another snapshot covers as much of the Raft log");
            }
            snapshot = RaftSnapshotFile.publish(partial(), group, covers);
        }
    }

    void trim(RaftLog log) throws IOException {
        RaftSnapshotFile current;
        synchronized (this) {
            current = snapshot;
            if (current == null || installing) {
                return;
            }
            appends.headMap(current.snapshot().at().sequence(), true).clear();
            current.deleteOlder();
        }
        var _ = log.purge(current.covers().getIndex());
    }

    /** Every server skips an append that does not continue the head, so a late one from an ended term does no harm. */
    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto fragment = transaction.getLogEntry();
        List<JournalEntry> entries;
        synchronized (this) {
            try {
                entries = AppendFragments.continuing(head, fragments.accept(fragment));
            } catch (JournalException e) {
                failure = e.getMessage();
                throw e;
            }
            if (AppendFragments.isFirst(fragment)) {
                beforeFragments = getLastAppliedTermIndex();
            }
            updateLastAppliedTermIndex(TermIndex.valueOf(fragment));
            if (!entries.isEmpty()) {
                head = entries.getLast().position();
                appends.put(head.sequence(), new AppendSpan(beforeFragments, TermIndex.valueOf(fragment)));
            }
        }
        changed.run();
        return CompletableFuture.completedFuture(entries.isEmpty() ? Message.EMPTY : ACCEPTED);
    }

    /** Ratis is about to put a snapshot from the leader in place and drop the log, and has not synced that snapshot. */
    @Override
    public synchronized void pause() {
        installing = true;
        try {
            for (Path installation : RaftLogFiles.list(installations())) {
                for (Path file : RaftLogFiles.list(installation)) {
                    RaftLogFiles.sync(file);
                }
            }
        } catch (IOException e) {
            fail(e.toString());
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public synchronized void reinitialize() throws IOException {
        RaftSnapshotFile newest = RaftSnapshotFile.newest(group).orElse(null);
        if (newest != null) {
            RaftLogFiles.sync(group);
            snapshot = newest;
            head = newest.snapshot().at();
            appends.clear();
            fragments = new AppendFragments();
            setLastAppliedTermIndex(newest.covers());
        }
        installing = false;
    }

    @Override
    public LifeCycle.State getLifeCycleState() {
        return installing ? LifeCycle.State.PAUSED : LifeCycle.State.RUNNING;
    }

    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto configuration) {
        if (configuration.getPeersList().stream()
                .anyMatch(peer -> peer.getId().toStringUtf8().equals(id))) {
            admitted = true;
        }
    }

    @Override
    public void notifyTermIndexUpdated(long term, long index) {
        super.notifyTermIndexUpdated(term, index);
        changed.run();
    }

    @Override
    public void notifyLeaderChanged(RaftGroupMemberId member, RaftPeerId leader) {
        changed.run();
    }

    @Override
    public void notifyLogFailed(Throwable cause, LogEntryProto entry) {
        fail(String.valueOf(NestedExceptionUtils.getMostSpecificCause(cause).getMessage()));
    }

    @Override
    public StateMachineStorage getStateMachineStorage() {
        return this;
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        RaftSnapshotFile current = snapshot;
        return current == null ? null : current.info();
    }

    @Override
    public void init(RaftStorage storage) {}

    @Override
    public void format() {}

    @Override
    public void cleanupOldSnapshots(SnapshotRetentionPolicy policy) {}

    private Path partial() {
        return group.resolve("snapshot.partial");
    }

    private Path installations() {
        return group.resolve("tmp");
    }
}
