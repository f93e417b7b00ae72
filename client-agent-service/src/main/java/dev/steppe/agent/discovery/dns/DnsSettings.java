package dev.steppe.agent.discovery.dns;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Where the agent answers DNS, and for whom. */
@ConfigurationProperties("steppe")
public record DnsSettings(
        @Flag(
                "The port of DNS for .consul and .steppe.internal; 0 turns it off. Unless set, it is 8600 if that is free.")
        @Nullable
        Integer dnsPort,

        @Flag("The addresses of that port.") @DefaultValue("127.0.0.1")
        List<String> dnsBind,

        @Flag("Give containers and sandboxed tasks a resolver that knows those names. It is on unless --dns-port is 0.")
        @Nullable
        Boolean taskDns,

        @Flag(
                "The servers, as IP or IP:PORT, that are asked for all other names. The default is those of /etc/resolv.conf.")
        @DefaultValue
        List<String> dnsRecursors) {
    private static final int DEFAULT_PORT = 8600;

    public DnsSettings {
        if (dnsPort != null && (dnsPort < 0 || dnsPort > 65_535)) {
            throw new StartupException("--dns-port must be between 0 and 65535, but is " + dnsPort);
        }
    }

    int port() {
        return requireNonNullElse(dnsPort, DEFAULT_PORT);
    }

    boolean servesTasks() {
        return requireNonNullElse(taskDns, port() != 0);
    }
}
