package dev.steppe.cli.tls;

import dev.steppe.cli.terminal.CommandFailedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options of every command that issues certificates. */
public final class CertificateOptions {
    private static final int MAX_DAYS = 3_650;

    @Option(
            names = "-host",
            paramLabel = "<name>",
            split = ",",
            description = "A further name or address by which users reach the gateway.")
    private List<String> hosts = new ArrayList<>();

    @Option(
            names = "-days",
            paramLabel = "<count>",
            description = "How long the roles' certificates last. Default: 365.")
    private int days = 365;

    public List<String> hosts() {
        hosts.forEach(host -> CertificateAuthority.checkHost("-host", host));
        return hosts;
    }

    public Duration validity() {
        if (days < 1 || days > MAX_DAYS) {
            throw new CommandFailedException("-days must be between 1 and " + MAX_DAYS);
        }
        return Duration.ofDays(days);
    }
}
