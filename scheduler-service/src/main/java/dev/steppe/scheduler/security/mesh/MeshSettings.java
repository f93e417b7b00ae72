package dev.steppe.scheduler.security.mesh;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe")
public record MeshSettings(
        @Flag("How long a sidecar's certificate lasts. It is renewed after a third of that.") @DefaultValue("72h")
        Duration meshCertificateTtl) {
    public MeshSettings {
        if (meshCertificateTtl.toSeconds() < 10 || meshCertificateTtl.toDays() > 365) {
            throw new StartupException("--mesh-certificate-ttl must be between 10s and 8760h");
        }
    }
}
