package dev.steppe.agent.discovery.dns;

import dev.steppe.model.job.Network;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The host's own {@code /etc/resolv.conf}. It is read anew each time, since DHCP and VPNs rewrite it. */
final class HostResolverConfig {
    private HostResolverConfig() {}

    static Network.Dns read() {
        try {
            return parse(Files.readString(Path.of("/etc/resolv.conf"), StandardCharsets.ISO_8859_1));
        } catch (IOException _) {
            return parse("");
        }
    }

    /** As in the C library, the last {@code search} or {@code domain} counts, and the server is this machine unless named. */
    static Network.Dns parse(String text) {
        List<String> servers = new ArrayList<>();
        List<String> searches = List.of();
        List<String> options = new ArrayList<>();
        for (String line : text.lines().toList()) {
            List<String> words = List.of(line.replaceFirst("[#;].*", "").strip().split("\\s+"));
            List<String> values = words.subList(1, words.size());
            switch (words.getFirst()) {
                case "nameserver" -> values.stream().limit(1).forEach(servers::add);
                case "search", "domain" -> searches = values;
                case "options" -> options.addAll(values);
                default -> {}
            }
        }
        return new Network.Dns(servers.isEmpty() ? List.of("127.0.0.1") : servers, searches, options);
    }
}
