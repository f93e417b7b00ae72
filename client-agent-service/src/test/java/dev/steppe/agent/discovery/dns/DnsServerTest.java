package dev.steppe.agent.discovery.dns;

import static dev.steppe.agent.testing.FakeScheduler.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.agent.spi.driver.ResolvConf;
import dev.steppe.agent.testing.AgentTestHarness;
import dev.steppe.agent.testing.FakeCatalog;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Service;
import dev.steppe.model.protocol.ExternalService;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xbill.DNS.ARecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DnsServerTest {
    private static final CatalogNode NEAR = node("near", "dc1", "10.0.0.1");
    private static final CatalogNode FAR = node("far.example", "DC2", "10.0.0.2");

    private AgentTestHarness rig;
    private DatagramSocket upstream;
    private FakeCatalog catalog;
    private int port;

    private static CatalogNode node(String name, String datacenter, String address) {
        return new CatalogNode(name, name, datacenter, address, Map.of(), Map.of(), false, false, List.of(), 1, 1);
    }

    private static ServiceInstance instance(String name, String address, CatalogNode node, String... tags) {
        return new ExternalService(name + address, name, address, 80, List.of(tags), Map.of(), 1, 1, List.of())
                .on(node);
    }

    @BeforeAll
    void start(@TempDir Path directory) throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        upstream = new DatagramSocket(0, InetAddress.getLoopbackAddress());
        Thread.startVirtualThread(this::answerUpstream);
        rig = new AgentTestHarness(
                directory, "--dns-port", "" + port, "--dns-recursors", "127.0.0.1:" + upstream.getLocalPort());
        catalog = rig.scheduler().catalog();
    }

    @BeforeEach
    void fill() {
        catalog.put(FAR, instance("web", "10.2.0.1", FAR), instance("web", "fd00::1", FAR), instance("nas", "", FAR));
        catalog.put(
                NEAR,
                instance("web", "10.1.0.1", NEAR, "v1.2"),
                instance("web", "10.1.0.2", NEAR)
                        .withHealth(ServiceHealth.WARNING)
                        .withNamespace("Team"),
                instance("web", "10.1.0.3", NEAR).withHealth(ServiceHealth.CRITICAL),
                instance("web", "10.1.0.4", NEAR).withHealth(ServiceHealth.PENDING),
                instance("web", "10.1.0.5", NEAR).withProvider(Service.Provider.NOMAD),
                instance("hosted", "db.example.test", NEAR),
                instance("alias", "nas.service.consul", NEAR),
                instance("loop", "loop.service.consul", NEAR));
        until(() -> ask("loop.service.consul", "CNAME"), answer -> answer.startsWith("loop"));
    }

    @AfterAll
    void stop() {
        rig.close();
        upstream.close();
    }

    /** Stands in for the host's server, and gives every name one address. */
    private void answerUpstream() {
        try {
            while (true) {
                DatagramPacket packet = new DatagramPacket(new byte[512], 512);
                upstream.receive(packet);
                Message reply = new Message(packet.getData());
                reply.getHeader().setFlag(Flags.QR);
                reply.addRecord(
                        new ARecord(reply.getQuestion().getName(), DClass.IN, 60, InetAddress.ofLiteral("192.0.2.7")),
                        Section.ANSWER);
                packet.setData(reply.toWire());
                upstream.send(packet);
            }
        } catch (IOException _) {
            // Closed.
        }
    }

    private static byte[] query(String name, String type) throws IOException {
        return Message.newQuery(Record.newRecord(Name.fromString(name + "."), Type.value(type), DClass.IN))
                .toWire();
    }

    private static byte[] exchange(InetSocketAddress server, byte[] query) throws IOException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(server);
            socket.setSoTimeout(30_000);
            socket.send(new DatagramPacket(query, query.length));
            DatagramPacket reply = new DatagramPacket(new byte[4_096], 4_096);
            socket.receive(reply);
            return Arrays.copyOf(reply.getData(), reply.getLength());
        }
    }

    private String ask(String name, String type) throws IOException {
        return ask(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), name, type);
    }

    /** The sorted answers, or the status if there are none. */
    private static String ask(InetSocketAddress server, String name, String type) throws IOException {
        Message reply = new Message(exchange(server, query(name, type)));
        List<String> answers = reply.getSection(Section.ANSWER).stream()
                .map(Record::rdataToString)
                .sorted()
                .toList();
        return answers.isEmpty() ? Rcode.string(reply.getRcode()) : String.join(", ", answers);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            web.service.consul                    | A    | 10.1.0.1, 10.1.0.2, 10.2.0.1
            web.service.consul                    | AAAA | fd00:0:0:0:0:0:0:1
            web.service.consul                    | MX   | NOERROR
            web.service.dc2.consul                | A    | 10.2.0.1
            web.service.dc9.consul                | A    | SERVFAIL
            V1.2.web.service.consul               | SRV  | 1 1 80 0a010001.addr.dc1.consul.
            _nas._tcp.consul                      | SRV  | 1 1 80 far.example.node.DC2.consul.
            _nas._tcp.dc1.consul                  | SRV  | NXDOMAIN
            _web._udp.service.consul              | SRV  | NXDOMAIN
            far.example.node.dc2.consul           | A    | 10.0.0.2
            far.example.node.dc1.consul           | A    | NXDOMAIN
            0a010001.addr.consul                  | A    | 10.1.0.1
            0a0100.addr.consul                    | A    | NXDOMAIN
            consul.service.consul                 | A    | 127.0.0.1
            service.consul                        | A    | NXDOMAIN
            web.default.steppe.internal           | A    | 10.1.0.1, 10.1.0.5, 10.2.0.1
            web.team.steppe.internal              | A    | 10.1.0.2
            _web._tcp.team.steppe.internal        | SRV  | 1 1 80 0a010002.addr.steppe.internal.
            0a010002.addr.steppe.internal         | A    | 10.1.0.2
            web.other.steppe.internal             | A    | NXDOMAIN
            hosted.service.consul                 | A    | 192.0.2.7, db.example.test.
            hosted.service.consul                 | SRV  | 1 1 80 db.example.test.
            alias.service.consul                  | A    | 10.0.0.2, nas.service.consul.
            example.test                          | A    | SERVFAIL
            consul                                | AXFR | REFUSED
            """)
    void namesResolve(String name, String type, String expected) throws IOException {
        assertThat(ask(name, type)).isEqualTo(expected);
    }

    @Test
    void anAliasOfItselfEnds() throws IOException {
        assertThat(ask("loop.service.consul", "A")).startsWith("loop.service.consul.");
    }

    @Test
    void answersAreShuffled() {
        Set<String> firsts = new HashSet<>();
        until(
                () -> {
                    byte[] reply = exchange(
                            new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
                            query("web.service.consul", "A"));
                    firsts.add(new Message(reply)
                            .getSection(Section.ANSWER)
                            .getFirst()
                            .rdataToString());
                    return firsts.size();
                },
                count -> count == 3);
    }

    @Test
    void aNodeThatIsDownTakesItsInstancesOut() {
        catalog.put(FAR.withDown(true));
        until(() -> ask("web.service.consul", "A"), "10.1.0.1, 10.1.0.2"::equals);
        catalog.put(FAR);
        until(() -> ask("nas.service.consul", "A"), "10.0.0.2"::equals);
    }

    private DnsResponder responder(boolean besideConsul) {
        DnsForwarder forwarder = new DnsForwarder(List.of("127.0.0.1:" + upstream.getLocalPort()));
        return new DnsResponder(
                new CatalogZones(
                        rig.agent().bean(LocalCatalog.class), rig.agent().bean(LocalMesh.class), null),
                forwarder,
                besideConsul,
                besideConsul);
    }

    @ParameterizedTest
    @CsvSource({"nas.service.consul,10.0.0.2", "on-nomad.service.consul,192.0.2.7"})
    void besideARealConsulTheHostIsAskedForWhatTheCatalogueLacks(String name, String address) throws IOException {
        Message reply = new Message(
                responder(true).respond(query(name, "A"), false).bytes().get());
        assertThat(reply.getSection(Section.ANSWER))
                .extracting(Record::rdataToString)
                .containsExactly(address);
    }

    @Test
    void aDamagedQueryGetsAReplyThatFitsOrNone() throws IOException {
        DnsResponder responder = responder(false);
        Random random = new Random(7);
        int answered = 0;
        for (int round = 0; round < 5_000; round++) {
            byte[] damaged = query("_web._tcp.service.dc1.consul", "SRV");
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt(256);
            DnsResponder.Reply reply = responder.respond(
                    random.nextInt(4) == 0 ? Arrays.copyOf(damaged, random.nextInt(damaged.length)) : damaged, false);
            if (reply != null) {
                assertThat(reply.bytes().get()).hasSizeLessThanOrEqualTo(512).startsWith(damaged[0], damaged[1]);
                answered++;
            }
        }
        assertThat(answered).isGreaterThan(4_000);
    }

    @Test
    void answersGoOnAfterARestartWithoutSchedulersAndAfterTheyLoseTheirState() throws IOException {
        rig.leave();
        rig.scheduler().setReachable(false);
        rig.start();
        assertThat(ask("nas.service.consul", "A")).isEqualTo("10.0.0.2");

        rig.scheduler().startAgain("second");
        catalog.put(NEAR, instance("new", "10.9.0.1", NEAR));
        rig.scheduler().setReachable(true);
        until(() -> ask("new.service.consul", "A"), "10.9.0.1"::equals);
        assertThat(ask("nas.service.consul", "A"))
                .as("until its agent can register it again")
                .isEqualTo("10.0.0.2");
    }

    @Test
    void withoutAnAgentItsKeeperPassesOtherNamesOnUntilItsFileGoes(@TempDir Path home) throws IOException {
        InetSocketAddress address = new InetSocketAddress(InetAddress.ofLiteral("127.0.86.1"), port);
        InetSocketAddress nobody = new InetSocketAddress(InetAddress.ofLiteral("127.0.86.2"), port);
        Path file = home.resolve("keeper.pid");
        new DnsPortKeeper(file, address, 8, List.of(nobody, (InetSocketAddress) upstream.getLocalSocketAddress()))
                .release();
        ProcessHandle keeper =
                ProcessHandle.of(Long.parseLong(Files.readString(file))).orElseThrow();

        try (DatagramSocket client = new DatagramSocket()) {
            client.connect(address);
            client.setSoTimeout(30_000);
            List<String> passedOn = List.of("consul.example.test", "a.service.consul.example.test");
            for (String name : List.of("a.service.CONSUL", "a.b.steppe.internal", passedOn.get(0), passedOn.get(1))) {
                byte[] query = query(name, "A");
                client.send(new DatagramPacket(query, query.length));
            }
            for (String _ : passedOn) {
                DatagramPacket reply = new DatagramPacket(new byte[512], 512);
                client.receive(reply);
                Record answer =
                        new Message(reply.getData()).getSection(Section.ANSWER).getFirst();
                assertThat(answer.getName().toString(true)).isIn(passedOn);
            }
        }
        Files.delete(file);
        until(keeper::isAlive, alive -> !alive);
    }

    @Test
    void containersKeepTheServersOfDockersOwnSettings(@TempDir Path home) throws IOException {
        Path config = home.resolve("daemon.json");
        assertThat(DnsForwarder.serversOfDocker(config, "172.17.0.1")).isEmpty();
        Files.writeString(config, "{\"dns\": [\"172.17.0.1\", \"10.0.0.53\"]}");
        assertThat(DnsForwarder.serversOfDocker(config, "172.17.0.1")).containsExactly("10.0.0.53");
    }

    @Test
    void theHostsFileIsReadAsTheCLibraryReadsIt() {
        assertThat(ResolvConf.parse("# note\r\ndomain a\nnameserver\t10.0.0.9 ; x\n\nsearch b c\noptions ndots:2\n"))
                .isEqualTo(new Network.Dns(List.of("10.0.0.9"), List.of("b", "c"), List.of("ndots:2")));
    }
}
