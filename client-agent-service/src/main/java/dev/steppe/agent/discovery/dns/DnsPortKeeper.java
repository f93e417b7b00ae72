package dev.steppe.agent.discovery.dns;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A small process that holds a UDP port beside the agent, and serves it once the agent has gone. Linux delivers to the socket
 * that was bound last, which is the agent's. The keeper passes queries on to the host's servers. It leaves the catalogue's
 * names unanswered, so that a resolver waits, asks again, and reaches the next agent.
 *
 * <p>It ends when its file is removed or names a newer keeper, or after a day without a query.
 */
final class DnsPortKeeper {
    private static final String SCRIPT = """
            use Socket qw(:DEFAULT getaddrinfo AI_NUMERICHOST); use POSIX qw(setsid WNOHANG);
            my ($file, $address, $port, $prefix, @servers) = @ARGV;
            $0 = "steppe: keeps $address:$port";
            setsid; chdir '/';
            socket(my $udp, PF_INET, SOCK_DGRAM, 0) or exit;
            setsockopt($udp, SOL_SOCKET, SO_REUSEADDR, 1);
            bind($udp, pack_sockaddr_in($port, inet_aton($address))) or exit;
            sub readable { vec(my $set = '', fileno $_[0], 1) = 1; select($set, undef, undef, $_[1]) > 0 }
            sub subnet { unpack('N', $_[0]) >> (32 - $prefix) }
            sub wanted { my $in; open($in, '<', $file) && <$in> == $$ }
            close STDOUT;
            <STDIN>;
            my ($children, $asked) = (0, time);
            while (wanted && time - $asked < 86400) {
                $children-- while waitpid(-1, $children < 64 ? WNOHANG : 0) > 0;
                readable($udp, 1) or next;
                my $client = recv($udp, my $query, 4096, 0) or next;
                next if subnet((unpack_sockaddr_in $client)[1]) != subnet(inet_aton $address);
                $asked = time;
                next if $query =~ /^.{12}[^\\0]*(\\x06consul|\\x06steppe\\x08internal)\\0/is;
                if (fork // next) { $children++; next }
                while (my ($host, $service) = splice @servers, 0, 2) {
                    my (undef, $to) = getaddrinfo($host, $service, {flags => AI_NUMERICHOST, socktype => SOCK_DGRAM});
                    my ($out, $reply);
                    $to && socket($out, $to->{family}, SOCK_DGRAM, 0) && connect($out, $to->{addr}) or next;
                    send($out, $query, 0) && readable($out, 2) && sysread($out, $reply, 8192) or next;
                    send($udp, $reply, 0, $client);
                    last;
                }
                exit;
            }
            """;

    private final Process process;

    /** Returns once the port is held. It answers the addresses that share its first {@code prefix} bits. */
    DnsPortKeeper(Path file, InetSocketAddress address, int prefix, List<InetSocketAddress> servers)
            throws IOException {
        List<String> words = new ArrayList<>(
                List.of("perl", "-e", SCRIPT, file.toAbsolutePath().toString()));
        words.addAll(List.of(address.getAddress().getHostAddress(), "" + address.getPort(), "" + prefix));
        servers.forEach(server -> words.addAll(List.of(server.getAddress().getHostAddress(), "" + server.getPort())));
        ProcessBuilder command = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.DISCARD);
        command.environment().clear();
        this.process = command.start();
        try {
            process.getInputStream().readAllBytes();
            Files.writeString(file, "" + process.pid());
        } catch (IOException e) {
            end();
            throw e;
        }
    }

    /** Lets it take over, as it does by itself if the agent dies. */
    void release() throws IOException {
        process.getOutputStream().close();
    }

    void end() {
        process.destroy();
    }
}
