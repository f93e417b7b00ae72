package dev.steppe.scheduler.store.journal.sqlite;

import dev.steppe.scheduler.store.journal.InMemoryLeadership;
import dev.steppe.scheduler.store.journal.InMemoryMembers;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The journal of a cluster with one scheduler, which must hold the directory's lock. Nobody else can write, so the
 * lease and the members live in memory, and whatever was appended is committed.
 */
public final class SqliteJournal implements Journal {
    private static final int ENTRIES_PER_READ = 32;

    @FunctionalInterface
    private interface SqlWork {
        void run() throws SQLException;
    }

    private final Connection connection;
    private final InMemoryLeadership leadership;
    private final InMemoryMembers members = new InMemoryMembers();
    private final ReentrantLock lock = new ReentrantLock(true);
    private final Condition appended = lock.newCondition();

    private JournalPosition head;
    private @Nullable JournalSnapshot snapshot;
    private @Nullable JournalPosition staged;

    public SqliteJournal(Path directory) {
        SqliteJournalFile.Opened file = SqliteJournalFile.open(directory);
        connection = file.connection();
        head = file.head();
        snapshot = file.snapshot();
        leadership = new InMemoryLeadership(head.sequence()); // every earlier epoch that wrote took at least one entry
    }

    @Override
    public JournalStatus status() {
        return locked(() -> new JournalStatus(head, head.sequence(), leadership.holder(), snapshot));
    }

    @Override
    public Optional<LeaderLease> acquire(String address, Duration term, long displaced) {
        return locked(() -> leadership.acquire(address, term, displaced));
    }

    @Override
    public void renew(LeaderLease lease) {
        leadership.renew(lease);
    }

    @Override
    public void release(LeaderLease lease) {
        leadership.release(lease);
    }

    @Override
    public void append(LeaderLease lease, List<JournalEntry> entries, long committed) {
        write(lease, () -> {
            if (!entries.getFirst().previous().equals(head)) {
                throw JournalException.Rejected.outOfOrder();
            }
            atomically(() -> {
                for (JournalEntry entry : entries) {
                    // A commit that was reported as failed may have left its rows behind.
                    update(
                            "INSERT OR REPLACE INTO entries VALUES (?, ?)",
                            entry.position().sequence(),
                            entry.bytes());
                }
            });
            head = entries.getLast().position();
            appended.signalAll();
        });
    }

    @Override
    public void markCommitted(LeaderLease lease, long sequence) {
        leadership.confirm(lease);
    }

    @Override
    public List<JournalEntry> read(long sequence) {
        return frames(
                "SELECT frame FROM entries WHERE sequence > ? ORDER BY sequence LIMIT " + ENTRIES_PER_READ, sequence);
    }

    @Override
    public void awaitCommit(long sequence, Duration timeout) {
        lock.lock();
        try {
            long left = timeout.toNanos();
            while (head.sequence() <= sequence && left > 0) {
                left = appended.awaitNanos(left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void stageChunk(LeaderLease lease, int number, JournalEntry chunk) {
        write(lease, () -> {
            if (number == 0) {
                int published = snapshot == null ? 0 : snapshot.chunks();
                update("DELETE FROM chunks WHERE id >= coalesce((SELECT first_chunk FROM snapshot), 0) + ?", published);
            } else if (!chunk.previous().equals(staged)) {
                throw JournalException.Rejected.outOfOrder();
            }
            update("INSERT INTO chunks (frame) VALUES (?)", chunk.bytes());
            staged = chunk.position();
        });
    }

    @Override
    public void publishSnapshot(LeaderLease lease, JournalSnapshot next) {
        write(lease, () -> {
            if (!next.end().equals(staged)) {
                throw JournalException.Rejected.outOfOrder();
            }
            atomically(() -> {
                update("DELETE FROM snapshot");
                update("INSERT INTO snapshot SELECT ?, max(id) + 1 - ? FROM chunks", next.toString(), next.chunks());
                update("DELETE FROM chunks WHERE id < (SELECT first_chunk FROM snapshot)");
            });
            snapshot = next;
            staged = null;
        });
    }

    @Override
    public Optional<JournalEntry> chunk(int number) {
        return frames("SELECT frame FROM chunks WHERE id = (SELECT first_chunk FROM snapshot) + ?", number).stream()
                .findFirst();
    }

    @Override
    public void trim(LeaderLease lease) {
        write(lease, () -> {
            if (snapshot != null) {
                update("DELETE FROM entries WHERE sequence <= ?", snapshot.at().sequence());
            }
        });
    }

    @Override
    public void announce(ReplicaMember member, Duration term) {
        members.announce(member, term);
    }

    @Override
    public List<ReplicaMember> members() {
        return members.members();
    }

    @Override
    public void close() {
        lock.lock();
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            lock.unlock();
        }
    }

    private void write(LeaderLease lease, SqlWork work) {
        lock.lock();
        try {
            leadership.confirm(lease);
            work.run();
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            lock.unlock();
        }
    }

    private void atomically(SqlWork work) throws SQLException {
        update("BEGIN");
        try {
            work.run();
            update("COMMIT");
        } catch (SQLException e) {
            try {
                update("ROLLBACK");
            } catch (SQLException alreadyRolledBack) {
                e.addSuppressed(alreadyRolledBack);
            }
            throw e;
        }
    }

    private void update(String sql, Object... arguments) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < arguments.length; i++) {
                statement.setObject(i + 1, arguments[i]);
            }
            statement.execute();
        }
    }

    private List<JournalEntry> frames(String query, long argument) {
        return locked(() -> {
            try (PreparedStatement statement = connection.prepareStatement(query)) {
                statement.setLong(1, argument);
                List<JournalEntry> entries = new ArrayList<>();
                try (ResultSet rows = statement.executeQuery()) {
                    while (rows.next()) {
                        entries.add(JournalEntry.parse(rows.getBytes(1)));
                    }
                }
                return entries;
            } catch (SQLException e) {
                throw failure(e);
            }
        });
    }

    private <T> T locked(Supplier<T> work) {
        lock.lock();
        try {
            return work.get();
        } finally {
            lock.unlock();
        }
    }

    private static JournalException failure(SQLException e) {
        return new JournalException("the embedded journal failed: " + e.getMessage(), e);
    }
}
