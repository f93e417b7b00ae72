package dev.steppe.agent.discovery.dns;

import dev.steppe.agent.spi.driver.ResolvConf;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Header;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import tools.jackson.core.JacksonException;

/** Passes queries to the host's name servers as they are, each from a port of its own. */
final class DnsForwarder {
    static final int PORT = 53;
    private static final int TIMEOUT_MILLIS = 2_000;
    private static final int REPLY_BYTES = 8_192;
    private static final Pattern WITH_PORT = Pattern.compile("([\\d.]+|\\[.+]):(\\d+)");

    private final List<InetSocketAddress> configured;
    private final Set<InetSocketAddress> own = ConcurrentHashMap.newKeySet();

    /** Is asked first, so that a server that is down costs its timeout once and not on every query. */
    private volatile @Nullable InetSocketAddress lastToAnswer;

    DnsForwarder(List<String> recursors) {
        this.configured = recursors.stream()
                .map(text -> parse(text)
                        .orElseThrow(() -> new StartupException(
                                "--dns-recursors takes IP or IP:PORT, but has " + Problems.quote(text))))
                .toList();
    }

    /** The servers that Docker's {@code daemon.json} gives to containers, but for the agent's {@code own} address. */
    static List<String> serversOfDocker(Path config, String own) {
        try {
            return Json.MAPPER
                    .readTree(Files.readString(config))
                    .path("dns")
                    .valueStream()
                    .map(server -> server.stringValue(""))
                    .filter(server -> !server.equals(own) && parse(server).isPresent())
                    .toList();
        } catch (IOException | JacksonException _) {
            return List.of();
        }
    }

    /** Keeps a host that names this agent as its server from making a loop. */
    void neverAsk(InetSocketAddress listener) {
        own.add(listener);
    }

    /** Empty if no server answers. */
    Optional<byte[]> forward(byte[] query, boolean tcp) {
        Optional<byte[]> failure = Optional.empty();
        for (InetSocketAddress server : servers()) {
            try {
                byte[] reply = tcp ? overTcp(server, query) : overUdp(server, query);
                int rcode = new Header(reply).getRcode();
                if (rcode != Rcode.SERVFAIL && rcode != Rcode.REFUSED) {
                    lastToAnswer = server;
                    return Optional.of(reply);
                }
                failure = Optional.of(reply);
            } catch (IOException _) {
                // The next one may answer.
            }
        }
        return failure;
    }

    List<Record> lookUp(Name name, int type) {
        Message query = Message.newQuery(Record.newRecord(name, type, DClass.IN));
        query.addRecord(new OPTRecord(DnsListener.MAX_QUERY_BYTES, 0, 0), Section.ADDITIONAL);
        Optional<byte[]> reply = forward(query.toWire(), false);
        try {
            return reply.isEmpty() ? List.of() : new Message(reply.get()).getSection(Section.ANSWER);
        } catch (IOException _) {
            return List.of();
        }
    }

    List<InetSocketAddress> servers() {
        InetSocketAddress first = lastToAnswer;
        return (configured.isEmpty()
                        ? ResolvConf.ofHost().servers().stream().flatMap(text -> parse(text).stream())
                        : configured.stream())
                .filter(server -> !own.contains(server))
                .sorted(Comparator.comparing(server -> !server.equals(first)))
                .toList();
    }

    private static byte[] overUdp(InetSocketAddress server, byte[] query) throws IOException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(server);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.send(new DatagramPacket(query, query.length));
            DatagramPacket reply = new DatagramPacket(new byte[REPLY_BYTES], REPLY_BYTES);
            socket.receive(reply);
            if (!Arrays.equals(reply.getData(), 0, 2, query, 0, 2)) {
                throw new IOException("the reply is to another query");
            }
            return Arrays.copyOf(reply.getData(), reply.getLength());
        }
    }

    private static byte[] overTcp(InetSocketAddress server, byte[] query) throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(server, TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            DnsListener.write(socket, query);
            return DnsListener.read(socket);
        }
    }

    private static Optional<InetSocketAddress> parse(String text) {
        Matcher parts = WITH_PORT.matcher(text);
        try {
            return Optional.of(
                    parts.matches()
                            ? new InetSocketAddress(
                                    InetAddress.ofLiteral(parts.group(1)), Integer.parseInt(parts.group(2)))
                            : new InetSocketAddress(InetAddress.ofLiteral(text), PORT));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }
}
