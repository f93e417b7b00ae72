package dev.steppe.agent.hooks.mesh;

import dev.steppe.model.Problems;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Changes a running HAProxy through its admin socket, which keeps its connections. It asks what is there, and remembers nothing. */
record HaproxyAdminSocket(Path socket) {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final int MAX_REPLY_BYTES = 16 * 1024 * 1024;

    /** A line of commands must fit in one of the proxy's buffers, of 16 kB. */
    private static final int ENTRIES_PER_LINE = 100;

    /** One field of {@code show info}. */
    String info(String field) throws IOException {
        return call("show info")
                .lines()
                .filter(line -> line.startsWith(field + ": "))
                .map(line -> line.substring(field.length() + 2))
                .findFirst()
                .orElseThrow(() -> new IOException("the proxy does not tell its " + field));
    }

    /** New servers come first, so that a backend is never empty in between. Returns false while an old one still has connections. */
    boolean setServers(SidecarRoutes routes) throws IOException {
        Map<String, Boolean> ready = new HashMap<>();
        // The columns are be_id, be_name, srv_id, srv_name, srv_addr, srv_op_state and srv_admin_state.
        call("show servers state")
                .lines()
                .map(line -> line.split(" ", -1))
                .filter(row -> row.length > 6 && routes.backends().containsKey(row[1]))
                .forEach(row -> ready.put(row[1] + "/" + row[3], row[6].equals("0")));
        for (var backend : routes.backends().entrySet()) {
            for (var server : backend.getValue().servers().entrySet()) {
                String name = backend.getKey() + "/" + server.getKey();
                Boolean isReady = ready.remove(name);
                if (isReady == null) {
                    expect(
                            "add server " + name + " "
                                    + HaproxyConfig.server(
                                            server.getValue(),
                                            backend.getValue().service()),
                            "New server registered");
                }
                if (isReady == null || !isReady) {
                    call("set server " + name + " state ready");
                }
            }
        }
        boolean deleted = true;
        for (String name : ready.keySet()) {
            deleted &= call("set server " + name + " state maint; del server " + name)
                    .contains("Server deleted");
        }
        return deleted;
    }

    /** Replaces the whole map in one step. */
    void setCallers(Map<String, Boolean> callers) throws IOException {
        String map = HaproxyConfig.inside(HaproxyConfig.CALLERS);
        String version = expect("prepare map " + map, "New version created").replaceAll("\\D", "");
        List<String> entries = callers.entrySet().stream()
                .map(it -> it.getKey() + " " + it.getValue() + "\n")
                .toList();
        for (int from = 0; from < entries.size(); from += ENTRIES_PER_LINE) {
            List<String> some = entries.subList(from, Math.min(entries.size(), from + ENTRIES_PER_LINE));
            expect("add map @" + version + " " + map + " <<\n" + String.join("", some), "");
        }
        expect("commit map @" + version + " " + map, "");
    }

    void setCertificate(String pem) throws IOException {
        String file = HaproxyConfig.inside(HaproxyConfig.CERTIFICATE);
        expect("set ssl cert " + file + " <<\n" + pem, "Transaction");
        expect("commit ssl cert " + file, "Success");
    }

    /** The keys of a table, which is then emptied. */
    List<String> takeKeys(String table) throws IOException {
        List<String> keys = Pattern.compile(" key=(\\S+)")
                .matcher(call("show table " + table))
                .results()
                .map(found -> found.group(1))
                .toList();
        if (!keys.isEmpty()) {
            call("clear table " + table);
        }
        return keys;
    }

    /** Callers are then refused before their handshake, and go on to another instance. */
    void stopAccepting() throws IOException {
        expect("disable frontend inbound", "");
    }

    boolean hasInboundConnections() throws IOException {
        // The fifth column is the number of current sessions.
        return !call("show stat inbound 1 -1")
                .lines()
                .filter(line -> line.startsWith("inbound,"))
                .allMatch(line -> line.split(",", -1)[4].equals("0"));
    }

    /** The proxy has no status codes. An empty {@code sign} stands for an empty reply. */
    private String expect(String command, String sign) throws IOException {
        String reply = call(command).strip();
        if (sign.isEmpty() ? !reply.isEmpty() : !reply.contains(sign)) {
            throw new IOException("the proxy answered " + Problems.quote(reply) + " to "
                    + command.lines().findFirst().orElse(""));
        }
        return reply;
    }

    private String call(String command) throws IOException {
        try (SocketChannel channel = connect()) {
            CompletableFuture<Void> done = new CompletableFuture<>();
            var _ = done.orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS).whenComplete((_, _) -> closeQuietly(channel));
            Channels.newOutputStream(channel).write((command + "\n").getBytes(StandardCharsets.UTF_8));
            byte[] reply = Channels.newInputStream(channel).readNBytes(MAX_REPLY_BYTES);
            done.complete(null);
            return new String(reply, StandardCharsets.UTF_8);
        }
    }

    /** A socket's path can have only about 100 bytes, so it is reached through a link. */
    private SocketChannel connect() throws IOException {
        if (!Files.readAttributes(socket, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                .isOther()) {
            throw new IOException(socket + " is not a socket");
        }
        Path link = Files.createSymbolicLink(Path.of("/dev/shm", "steppe-" + UUID.randomUUID()), socket);
        try {
            return SocketChannel.open(UnixDomainSocketAddress.of(link));
        } finally {
            Files.delete(link);
        }
    }

    private static void closeQuietly(SocketChannel channel) {
        try {
            channel.close();
        } catch (IOException _) {
            // The call is over.
        }
    }
}
