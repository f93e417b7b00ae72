package dev.steppe.system.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.springframework.util.FileSystemUtils;

/** The faults that only Raft servers can have. As in {@link FaultInjector}, each mends what an operator would have to. */
record RaftFaultInjector(FaultTestCluster cluster, LoadGenerator load, RaftServerGroup servers) {
    static ThrowingConsumer<FaultInjector> of(ThrowingConsumer<RaftFaultInjector> fault) {
        return any -> fault.accept(
                new RaftFaultInjector(any.cluster(), any.load(), any.cluster().raft()));
    }

    /** Clients still reach it, and it must answer none of them from the state that it was left with. */
    void isolateLeader() {
        partitionLeader((leader, other) -> {
            servers.cutTraffic(leader, other);
            servers.cutTraffic(other, leader);
        });
    }

    /** Its heartbeats still arrive, so the others would not replace it unless it gave up. */
    void deafenLeader() {
        partitionLeader((leader, other) -> servers.cutTraffic(other, leader));
    }

    /** The others can still call it, and it answers them. */
    void muteLeader() {
        partitionLeader(servers::cutCalls);
    }

    /** The follower hears from no leader and campaigns, while the third server hears from both. */
    void splitLeaderFromFollower() {
        int leader = leader();
        int follower = others(leader).getFirst();
        servers.cutTraffic(leader, follower);
        servers.cutTraffic(follower, leader);
        Waits.until("the follower to miss its leader", () -> health(follower).contains("electing"));
        load.awaitProgress();
        servers.mend();
    }

    /** A limit on the size of its files fails the server's writes as a full disk does, and needs no root. */
    void fillLeadersDisk() {
        int leader = leader();
        cluster.run("prlimit", "--pid", process(leader).pid(), "--fsize=4096:");
        Waits.until("the server to name its trouble", () -> health(leader).contains("File too large"));
        load.awaitProgress();
        cluster.run("prlimit", "--pid", process(leader).pid(), "--fsize=unlimited:");
    }

    /** All lose power, one of them in the middle of a write: its log ends with the start of a long entry. */
    void killAllAndTearLog() throws IOException {
        int leader = leader();
        cluster.schedulers().forEach(server -> server.process().kill());
        try (Stream<Path> files = Files.walk(servers.data(leader))) {
            for (Path open : files.filter(it -> it.getFileName().toString().startsWith("log_inprogress"))
                    .toList()) {
                byte[] bytes = Files.readAllBytes(open);
                int end = bytes.length;
                while (bytes[end - 1] == 0) {
                    end--;
                }
                try (RandomAccessFile log = new RandomAccessFile(open.toFile(), "rw")) {
                    log.seek(end + 3L); // past the last checksum, which may end in zeros
                    log.write(new byte[] {(byte) 0xe8, 7, 8, 1, 16, 99, 26, 42});
                }
            }
        }
        cluster.schedulers().forEach(cluster::restart);
        servers.scheduler(leader).process().awaitOutput("half-written entry");
    }

    void wipeLeader() throws IOException {
        int leader = leader();
        process(leader).kill();
        FileSystemUtils.deleteRecursively(servers.data(leader));
        cluster.restart(servers.scheduler(leader));
        load.awaitProgress();
    }

    /** A fourth server joins and leads. It then removes itself while it leads. */
    void changeMembers() throws IOException {
        String spare = servers.address(RaftServerGroup.SPARE);
        LaunchedProcess process = servers.start(RaftServerGroup.SPARE);
        cluster.awaitHealthyServers(RaftServerGroup.FOUNDERS + 1);
        operate("PUT", "/v1/steppe/raft/transfer-leadership?address=" + spare, 200);
        load.awaitProgress();
        operate("DELETE", "/v1/operator/raft/peer?address=" + spare, 404);
        Waits.until(
                "the server to learn of its removal",
                () -> health(RaftServerGroup.SPARE).contains("was removed"));
        process.kill();
        FileSystemUtils.deleteRecursively(servers.data(RaftServerGroup.SPARE));
    }

    /** The leader survives, so it has every acknowledged write. One server returns wiped, and one with its old data. */
    void loseMajorityAndRecover() throws IOException {
        int survivor = leader();
        List<Integer> lost = others(survivor);
        lost.forEach(server -> process(server).kill());
        Waits.until("the advice to recover", () -> health(survivor).contains("--recover"));
        process(survivor).kill();
        LaunchedProcess recovery = servers.start(survivor, "--recover");
        assertThat(recovery.awaitExit()).as(recovery::output).isZero();
        FileSystemUtils.deleteRecursively(servers.data(lost.getFirst()));
        cluster.schedulers().forEach(cluster::restart);
    }

    private void partitionLeader(BiConsumer<Integer, Integer> cut) {
        int leader = leader();
        others(leader).forEach(other -> cut.accept(leader, other));
        Waits.until("another leader", () -> leader() != leader);
        load.awaitProgress();
        servers.mend();
    }

    private void operate(String method, String path, int statusOnceDone) {
        Waits.until(
                method + " " + path,
                () -> cluster.gateways().getLast().api().request(method, path, null),
                reply -> reply.status() == statusOnceDone);
    }

    private String health(int server) {
        return servers.scheduler(server)
                .api()
                .request("GET", "/v1/agent/health", null)
                .text();
    }

    private int leader() {
        return servers.numberOf(cluster.leader());
    }

    private LaunchedProcess process(int server) {
        return servers.scheduler(server).process();
    }

    private static List<Integer> others(int server) {
        return IntStream.range(0, RaftServerGroup.FOUNDERS)
                .filter(other -> other != server)
                .boxed()
                .toList();
    }
}
