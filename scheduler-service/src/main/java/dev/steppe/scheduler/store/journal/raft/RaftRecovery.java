package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.kit.client.ServerPorts;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.LeaderLease;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileOwnerAttributeView;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.util.ProtoUtils;
import org.springframework.util.FileSystemUtils;

/**
 * Makes a new cluster of one from the data of a stopped server whose cluster has lost its majority. The old data is only
 * read, and the switch to the new is one atomic write, so a recovery that fails can be repeated.
 */
public final class RaftRecovery {
    private static final Duration ASK_TIMEOUT = Duration.ofSeconds(5);

    /** Turns the old journal into the content of the new one. */
    public interface Rewriter {
        /** Takes the snapshot's chunks, and then the entries after it. Any of those may have been committed, so all count. */
        void accept(JournalEntry entry);

        void writeTo(Journal journal, LeaderLease lease);
    }

    private final RaftOptions options;
    private final RaftIdentity old;
    private List<RaftMember> voters;
    private TermIndex last = TermIndex.INITIAL_VALUE;
    private long newestIndex = -1;
    private JournalPosition head = JournalPosition.START;

    private RaftRecovery(RaftOptions options, RaftIdentity old) {
        this.options = options;
        this.old = old;
        this.voters = old.founders();
    }

    public static void recover(RaftOptions options, Rewriter rewriter) {
        RaftIdentity old = RaftIdentity.read(options.directory())
                .filter(RaftIdentity::admitted)
                .orElseThrow(() -> new JournalException.Unusable(
                        "there is nothing to recover in %s; run this on a server that still has its data, or restore a backup into a new cluster"
                                .formatted(options.directory())));
        try {
            RaftRecovery recovery = new RaftRecovery(options, old);
            recovery.read(rewriter);
            recovery.requireLostMajority();
            recovery.write(rewriter);
        } catch (RaftLogFiles.DamagedException e) {
            throw new JournalException.Unusable(
                    "nothing was recovered, since the Raft data in %s is damaged: %s. Recover on another survivor, or restore a backup into a new cluster"
                            .formatted(options.directory(), e.getMessage()),
                    e);
        } catch (IOException e) {
            throw new JournalException("nothing was recovered: " + e, e);
        }
    }

    private void read(Rewriter rewriter) throws IOException {
        Path group = old.groupStorage(options.directory());
        RaftSnapshotFile snapshot = RaftSnapshotFile.newest(group).orElse(null);
        if (snapshot != null) {
            for (int number = 0; number < snapshot.offsets().size(); number++) {
                rewriter.accept(snapshot.chunk(number).orElseThrow());
            }
            head = snapshot.snapshot().at();
            last = snapshot.covers();
        }
        Path applied = group.resolve("current/raft-meta.conf");
        if (Files.exists(applied)) {
            noteVoters(LogEntryProto.parseFrom(Files.readAllBytes(applied)));
        }
        AppendFragments fragments = new AppendFragments();
        RaftLogFiles.forEachEntry(group, logged -> {
            newestIndex = logged.getIndex();
            if (logged.getIndex() == last.getIndex() + 1) {
                last = TermIndex.valueOf(logged);
                noteVoters(logged);
                for (JournalEntry entry : AppendFragments.continuing(head, fragments.accept(logged))) {
                    rewriter.accept(entry);
                    head = entry.position();
                }
            }
        });
        if (newestIndex > last.getIndex() || last.getIndex() < 0) {
            throw new RaftLogFiles.DamagedException("its snapshot, or a part of its log, is missing");
        }
    }

    private void noteVoters(LogEntryProto logged) {
        if (logged.hasConfigurationEntry()) {
            voters = ProtoUtils.toRaftPeers(logged.getConfigurationEntry().getPeersList()).stream()
                    .map(RaftMember::of)
                    .toList();
        }
    }

    /** A recovery overrules every other server, so it must not overrule a working cluster or a longer log. */
    private void requireLostMajority() {
        try (RaftTransport transport = new RaftTransport(options);
                RaftPeerMonitor monitor = new RaftPeerMonitor(transport, () -> 0, () -> "")) {
            Set<String> others = voters.stream()
                    .filter(it -> !it.id().equals(old.id()))
                    .map(RaftMember::address)
                    .collect(Collectors.toSet());
            monitor.watch(others);
            int reachable = 1;
            for (RaftPeerStatus peer : monitor.ask(ASK_TIMEOUT, _ -> false)) {
                RaftPeerStatus.RaftProgress progress = peer.progress();
                String address = ServerPorts.publicAddressOf(monitor.addressOf(peer));
                if (peer.identity().supersedes().contains(old.cluster())) {
                    throw new JournalException.Unusable(
                            "the cluster has already been recovered, on %s; start this server as usual"
                                    .formatted(address));
                } else if (progress == null || !peer.identity().cluster().equals(old.cluster())) {
                    continue;
                }
                reachable += peer.identity().isAmong(voters) ? 1 : 0;
                if (progress.leads() || 2 * reachable > voters.size()) {
                    throw new JournalException.Unusable(
                            "nothing needs recovering, since a majority of the servers is there; start this server as usual");
                }
            }
            for (String address : others) {
                IOException failure = monitor.sighting(address)
                        .map(RaftPeerMonitor.Sighting::failure)
                        .orElse(null);
                if (failure instanceof ProtocolException || failure instanceof SSLException) {
                    throw new JournalException.Unusable(
                            "%s is running, but cannot be asked (%s); give --recover the server's usual secret, --region and --tls-dir"
                                    .formatted(ServerPorts.publicAddressOf(address), failure.getMessage()));
                }
            }
            for (RaftPeerStatus peer : monitor.answers()) {
                RaftPeerStatus.RaftProgress progress = peer.progress();
                if (progress != null
                        && peer.identity().cluster().equals(old.cluster())
                        && TermIndex.valueOf(progress.lastTerm(), progress.lastIndex())
                                        .compareTo(last)
                                > 0) {
                    throw new JournalException.Unusable(ServerPorts.publicAddressOf(monitor.addressOf(peer))
                            + " has newer data than this server; recover there instead");
                }
            }
        }
    }

    private void write(Rewriter rewriter) throws IOException {
        Path scratch = options.directory().resolve("recovering");
        FileSystemUtils.deleteRecursively(scratch);
        try (RaftJournal journal = new RaftJournal(new RaftOptions(
                scratch,
                options.address(),
                null,
                List.of(),
                null,
                options.electionTimeout(),
                options.secret(),
                options.tls()))) {
            rewriter.writeTo(
                    journal,
                    journal.acquire(options.address(), Duration.ofHours(1), 0)
                            .orElseThrow(() -> new JournalException("the new journal did not start")));
        }
        RaftIdentity made = RaftIdentity.read(scratch).orElseThrow();
        RaftLogFiles.moveDurably(made.storage(scratch), made.storage(options.directory()));
        List<String> supersedes = Stream.concat(old.supersedes().stream(), Stream.of(old.cluster()))
                .toList();
        made.in(made.cluster(), made.founders(), supersedes).asAdmitted().write(options.directory());
        FileSystemUtils.deleteRecursively(scratch);
        handToOwner();
    }

    /** Root recovers a server that runs as a user of its own, which must be able to write the new files. */
    private void handToOwner() throws IOException {
        UserPrincipal owner = Files.getOwner(options.directory());
        try (Stream<Path> files = Files.walk(options.directory())) {
            for (Path file : files.toList()) {
                FileOwnerAttributeView view =
                        Files.getFileAttributeView(file, FileOwnerAttributeView.class, LinkOption.NOFOLLOW_LINKS);
                if (!view.getOwner().equals(owner)) {
                    view.setOwner(owner);
                }
            }
        }
    }
}
