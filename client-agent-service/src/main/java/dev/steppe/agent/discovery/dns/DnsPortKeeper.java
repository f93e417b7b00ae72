package dev.steppe.agent.discovery.dns;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A small process that holds a UDP port beside the agent, and for half a minute after it. A query to a closed port is refused,
 * and a resolver then uses up its attempts at once. One to this socket goes unanswered, so the resolver waits, asks again, and
 * reaches the next agent. Linux delivers to the socket that was bound last, which is the agent's.
 */
final class DnsPortKeeper {
    private static final Logger log = LoggerFactory.getLogger(DnsPortKeeper.class);
    private static final String SCRIPT = """
            use Socket; use POSIX 'setsid';
            my ($address, $port) = @ARGV;
            $0 = "steppe: keeps $address:$port";
            setsid; chdir '/';
            socket(my $udp, PF_INET, SOCK_DGRAM, 0) or exit;
            setsockopt($udp, SOL_SOCKET, SO_REUSEADDR, 1);
            bind($udp, pack_sockaddr_in($port, inet_aton($address))) or exit;
            close STDOUT;
            <STDIN>;
            sleep 30;
            """;

    private final Process process;

    private DnsPortKeeper(Process process) {
        this.process = process;
    }

    /** Returns once the port is held. Null on a machine without Perl, where look-ups fail quickly during a restart. */
    static @Nullable DnsPortKeeper start(InetSocketAddress address) {
        try {
            ProcessBuilder command = new ProcessBuilder(
                    "perl", "-e", SCRIPT, address.getAddress().getHostAddress(), "" + address.getPort());
            command.environment().clear();
            Process process =
                    command.redirectError(ProcessBuilder.Redirect.DISCARD).start();
            process.getInputStream().readAllBytes();
            return new DnsPortKeeper(process);
        } catch (IOException e) {
            log.debug("Cannot keep {} through a restart: {}", address, e.getMessage());
            return null;
        }
    }

    void release() throws IOException {
        process.getOutputStream().close();
    }
}
