package dev.steppe.agent.consul.external;

import dev.steppe.agent.discovery.dns.RealConsulSetting;
import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** How to reach a real Consul agent on this machine, for as long as a team still runs one. */
@ConfigurationProperties("steppe")
public record ExternalConsulSettings(
        @Flag("The URL of this machine's real Consul agent. Services are then registered there, and templates read it.")
        @Nullable
        String consulAddress,

        @Flag("The ACL token for --consul-address. Prefer the variable: other users can see flags.") @DefaultValue("")
        String consulToken,

        @Flag("The CA of an https --consul-address, in PEM. The default is the system's.") @Nullable
        Path consulCaFile,

        @Flag("A client certificate for --consul-address, in PEM.") @Nullable
        Path consulCertFile,

        @Flag("The private key of --consul-cert-file.") @Nullable
        Path consulKeyFile)
        implements RealConsulSetting {

    public ExternalConsulSettings {
        consulToken = consulToken.strip();
        consulAddress = consulAddress == null || consulAddress.isBlank() ? null : consulAddress.strip();
        boolean hasFiles = consulCaFile != null || consulCertFile != null;
        if ((consulCertFile == null) != (consulKeyFile == null)) {
            throw new StartupException("--consul-cert-file and --consul-key-file go together; give both");
        }
        if (consulAddress == null && (hasFiles || !consulToken.isEmpty())) {
            throw new StartupException("a token or certificate for Consul needs --consul-address");
        }
        if (!consulToken.chars().allMatch(letter -> letter > ' ' && letter <= '~')) {
            throw new StartupException("--consul-token holds characters that no token has");
        }
        if (consulAddress != null && !consulAddress.contains("://")) {
            consulAddress = (hasFiles ? "https://" : "http://") + consulAddress;
        }
        if (consulAddress != null && !isServer(consulAddress)) {
            throw new StartupException("--consul-address must be a URL such as http://127.0.0.1:8500");
        }
        if (consulAddress != null && hasFiles && !consulAddress.startsWith("https://")) {
            throw new StartupException("a certificate for Consul needs an https --consul-address");
        }
    }

    public boolean isOn() {
        return consulAddress != null;
    }

    @Override
    public String toString() {
        return "ExternalConsulSettings[hidden]";
    }

    private static boolean isServer(String address) {
        try {
            URI uri = new URI(address).parseServerAuthority();
            return address.matches("https?://[^/@?#]+/?") && uri.getPort() <= 65_535;
        } catch (URISyntaxException _) {
            return false;
        }
    }
}
