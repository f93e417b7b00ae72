package dev.steppe.scheduler.store.journal.raft;

import static dev.steppe.scheduler.store.journal.JournalContract.chain;
import static dev.steppe.scheduler.store.journal.JournalContract.texts;
import static dev.steppe.scheduler.store.journal.raft.LocalRaftGroup.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.store.journal.JournalEntry;
import dev.steppe.scheduler.store.journal.JournalException;
import dev.steppe.scheduler.store.journal.JournalPosition;
import dev.steppe.scheduler.store.journal.JournalSnapshot;
import dev.steppe.scheduler.store.journal.JournalStatus;
import dev.steppe.scheduler.store.journal.LeaderLease;
import dev.steppe.scheduler.store.journal.ReplicaMember;
import dev.steppe.scheduler.store.journal.VotingGroup;
import dev.steppe.scheduler.store.journal.raft.LocalRaftGroup.Leader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a Raft journal does with several servers. */
class RaftGroupTest {
    @TempDir
    Path home;

    private LocalRaftGroup group;

    /** The election timeout is long, so that a busy machine does not change the leader under a test. */
    @BeforeEach
    void prepare() {
        group = new LocalRaftGroup(home, 3, Duration.ofSeconds(3));
    }

    @AfterEach
    void stop() {
        group.close();
    }

    @Test
    void isFoundedOnlyOnceEveryPeerHasProvedTheSecret() {
        group.start(0);
        group.start(1);
        group.start(2, group.options(2, "another secret", null));
        awaitTrouble(0, "STEPPE_CLUSTER_SECRET");

        group.stop(2);
        group.start(2);

        group.awaitHealthy(group.awaitLeader(), 3);
    }

    @Test
    void announcementsReachTheOthersWithoutAWrite() {
        Leader leader = found();
        leader.append("one");
        long index = lastIndex(leader);
        ReplicaMember member = new ReplicaMember(group.address(leader.follower(1)), 7, true);

        group.journal(leader.follower(1)).announce(member, Duration.ofHours(1));

        eventually(leader.journal()::members, List.of(member)::equals);
        eventually(group.journal(leader.follower(2))::members, List.of(member)::equals);
        assertThat(lastIndex(leader)).isEqualTo(index);
    }

    @Test
    void aLeaderWithoutAMajorityConfirmsNothingAndItsSuccessorHasEveryWrite() {
        Leader first = found();
        first.append("one");
        first.journal().confirm(first.lease());
        group.stop(first.server());
        Leader second = group.awaitLeader();
        assertThat(texts(second.journal().read(0))).containsExactly("one");

        group.stop(3 - first.server() - second.server());

        assertThatThrownBy(() -> second.journal().confirm(second.lease()))
                .isInstanceOf(JournalException.Rejected.class);
    }

    @Test
    void aServerThatFellBehindTheLogCatchesUpFromTheSnapshot() {
        Leader leader = found();
        int behind = leader.follower(1);
        group.stop(behind);
        JournalPosition at = leader.append("x".repeat(9 << 20));
        List<JournalEntry> chunks = chain(at, "y".repeat(1 << 20), "z".repeat(1 << 20));
        leader.journal().stageChunk(leader.lease(), 0, chunks.getFirst());
        leader.journal().stageChunk(leader.lease(), 1, chunks.getLast());
        JournalSnapshot snapshot = new JournalSnapshot(at, chunks.getLast().position());
        leader.journal().publishSnapshot(leader.lease(), snapshot);
        leader.journal().trim(leader.lease());
        JournalPosition head = leader.append("after");

        for (int start = 0; start < 2; start++) {
            RaftJournal journal = group.start(behind);
            assertThat(eventually(journal::status, status -> status.head().equals(head))
                            .snapshot())
                    .isEqualTo(snapshot);
            assertThat(journal.chunk(1).orElseThrow().position()).isEqualTo(snapshot.end());
            assertThat(texts(journal.read(at.sequence()))).containsExactly("after");
            group.stop(behind);
        }
    }

    /** The write is on the leader and the wiped server only. With the latter's vote, the third would lead without it. */
    @Test
    void aWipedServerDoesNotVoteAndIsAdmittedAsANewOne() throws IOException {
        Leader leader = found();
        List<String> ids = ids(leader);
        int stale = leader.follower(1);
        int wiped = leader.follower(2);
        group.stop(stale);
        JournalPosition head = leader.append("acknowledged");
        group.wipe(wiped);
        group.stop(leader.server());

        group.start(stale);
        group.start(wiped);
        awaitTrouble(wiped, "has data but does not lead");
        awaitTrouble(stale, "a majority of the 3 servers is needed");

        group.start(leader.server());
        Leader next = group.awaitLeader();
        group.awaitHealthy(next, 3);
        eventually(group.journal(wiped)::status, status -> status.head().equals(head));
        assertThat(ids(next)).filteredOn(ids::contains).hasSize(2);
    }

    @Test
    void theFirstServerOfAClusterThatGrewRejoinsItAfterLosingItsDisk() throws IOException {
        group.start(0, withPeers(0));
        Leader leader = group.awaitLeader();
        JournalPosition head = leader.append("acknowledged");
        for (int server = 1; server < 3; server++) {
            group.start(server, withPeers(server, 0));
            group.awaitHealthy(leader, server + 1);
            awaitAdmission(server);
        }
        group.wipe(0);
        RaftJournal wiped = group.start(0, withPeers(0));
        eventually(wiped::status, status -> status.head().equals(head));
        group.awaitHealthy(group.awaitLeader(), 3);
    }

    @Test
    void aClusterOfOneDoesNotStartWithPeersOfAnother() {
        IntStream.of(0, 1).parallel().forEach(server -> group.start(server, withPeers(server)));
        IntStream.of(0, 1).forEach(this::awaitAdmission);
        group.stop(1);
        assertThatThrownBy(() -> group.start(1, withPeers(1, 0))).hasMessageContaining("belongs to another");
        assertThatThrownBy(() -> group.start(1)).hasMessageContaining("belongs to another");
        assertThat(group.start(1, withPeers(1, 1, 2)).voters()).hasSize(1);
    }

    @Test
    void aLeaderWhoseReplicaNeverTakesTheLeaseHandsOver() {
        group = new LocalRaftGroup(home, 3, Duration.ofMillis(400));
        IntStream.range(0, 3).parallel().forEach(group::start);
        String first = eventually(this::raftLeader, Optional::isPresent).orElseThrow();
        eventually(this::raftLeader, now -> now.isPresent() && !now.get().equals(first));
    }

    @Test
    void serversAreAddedReplacedAndRemovedAndTheLeadershipMoves() {
        Leader leader = found();
        leader.append("one");
        group.start(3);
        group.awaitHealthy(leader, 4);

        int dead = leader.follower(1);
        group.stop(dead);
        group.start(4, group.options(4, "secret", group.address(dead)));
        eventually(
                () -> addresses(leader), now -> now.contains(group.address(4)) && !now.contains(group.address(dead)));
        group.awaitHealthy(leader, 4);

        eventually(() -> leader.journal().transferLeadership(id(leader, 4)), group.address(4)::equals);
        Leader next = group.awaitLeader();
        assertThat(next.server()).isEqualTo(4);
        assertThatThrownBy(() -> leader.append("late")).isInstanceOf(JournalException.Rejected.class);

        next.journal().remove(id(next, 4));
        awaitTrouble(4, "was removed");
        Leader last = group.awaitLeader();
        group.awaitHealthy(last, 3);
        assertThat(texts(last.journal().read(0))).containsExactly("one");

        group.start(dead);
        awaitTrouble(dead, "was removed");
    }

    @Test
    void aRemovalThatWouldLeaveNoHealthyMajorityIsRefused() {
        Leader leader = found();
        group.stop(leader.follower(1));

        assertThatThrownBy(() -> leader.journal().remove(id(leader, leader.follower(2))))
                .hasMessageContaining("no majority");
        leader.journal().remove(id(leader, leader.follower(1)));
        leader.journal().remove(id(leader, leader.follower(2)));
        assertThatThrownBy(() -> leader.journal().remove(id(leader, leader.server())))
                .hasMessageContaining("the last server");

        leader.append("alone");
        group.start(3);
        group.awaitHealthy(leader, 2);
    }

    @Test
    void aRecoveryNeedsALostMajorityAndOverrulesServersThatReturn() {
        Leader leader = found();
        leader.append("one", "two");
        int survivor = leader.server();
        group.stop(survivor);
        assertThatThrownBy(() -> recover(survivor)).hasMessageContaining("nothing needs recovering");
        assertThatThrownBy(() -> recover(group.options(survivor, "mistyped", null)))
                .hasMessageContaining("is running, but cannot be asked");
        group.stop(leader.follower(1));
        group.stop(leader.follower(2));

        recover(survivor);
        IntStream.of(survivor, leader.follower(1), leader.follower(2)).forEach(group::start);

        Leader next = group.awaitLeader();
        assertThat(next.server()).isEqualTo(survivor);
        group.awaitHealthy(next, 3);
        eventually(() -> texts(group.journal(leader.follower(1)).read(0)), List.of("one+two")::equals);
    }

    private RaftOptions withPeers(int server, int... peers) {
        return group.options(
                server,
                "secret",
                null,
                IntStream.of(peers).mapToObj(group::address).toList());
    }

    private Optional<String> raftLeader() {
        return IntStream.range(0, 3)
                .mapToObj(server -> group.journal(server).status().holder())
                .filter(Objects::nonNull)
                .map(JournalStatus.LeaseHolder::address)
                .findFirst();
    }

    private void awaitAdmission(int server) {
        eventually(() -> RaftIdentity.read(group.directory(server)).orElseThrow(), RaftIdentity::admitted);
    }

    private void recover(int server) {
        recover(group.options(server, "secret", null));
    }

    static void recover(RaftOptions options) {
        List<JournalEntry> read = new ArrayList<>();
        RaftRecovery.recover(options, new RaftRecovery.Rewriter() {
            @Override
            public void accept(JournalEntry entry) {
                read.add(entry);
            }

            @Override
            public void writeTo(Journal journal, LeaderLease lease) {
                journal.append(lease, chain(JournalPosition.START, String.join("+", texts(read))), 0);
            }
        });
    }

    private Leader found() {
        IntStream.range(0, 3).parallel().forEach(group::start);
        Leader leader = group.awaitLeader();
        group.awaitHealthy(leader, 3);
        IntStream.range(0, 3).forEach(this::awaitAdmission);
        return leader;
    }

    private void awaitTrouble(int server, String trouble) {
        InProcessSchedulers.eventually()
                .untilAsserted(() -> assertThatThrownBy(
                                () -> group.journal(server).acquire("a:1", Duration.ofHours(1), 0))
                        .hasMessageContaining(trouble));
    }

    private String id(Leader leader, int server) {
        return ids(leader).get(addresses(leader).indexOf(group.address(server)));
    }

    private static List<String> ids(Leader leader) {
        return leader.journal().voters().stream().map(VotingGroup.Voter::id).toList();
    }

    private static List<String> addresses(Leader leader) {
        return leader.journal().voters().stream()
                .map(VotingGroup.Voter::address)
                .toList();
    }

    private static long lastIndex(Leader leader) {
        return leader.journal().voters().stream()
                .mapToLong(VotingGroup.Voter::lastIndex)
                .max()
                .orElseThrow();
    }
}
