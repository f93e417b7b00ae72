package dev.steppe.agent.spi.driver;

import dev.steppe.model.job.Network;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Reads and writes the format of {@code /etc/resolv.conf}. */
public final class ResolvConf {
    private ResolvConf() {}

    /** The host's own file. It is read anew each time, since DHCP and VPNs rewrite it. */
    public static Network.Dns ofHost() {
        try {
            return parse(Files.readString(Path.of("/etc/resolv.conf"), StandardCharsets.ISO_8859_1));
        } catch (IOException _) {
            return parse("");
        }
    }

    /** As in the C library, the last {@code search} or {@code domain} counts, and the server is this machine unless named. */
    public static Network.Dns parse(String text) {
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

    /** Without servers of its own, the file names the host's. */
    public static String format(Network.Dns dns) {
        List<String> servers = dns.servers().isEmpty() ? ofHost().servers() : dns.servers();
        return servers.stream()
                        .map(server -> line("nameserver", List.of(server)))
                        .collect(Collectors.joining())
                + line("search", dns.searches())
                + line("options", dns.options());
    }

    private static String line(String keyword, List<String> values) {
        return values.isEmpty() ? "" : keyword + " " + String.join(" ", values).replaceAll("\\p{Cntrl}", " ") + "\n";
    }
}
