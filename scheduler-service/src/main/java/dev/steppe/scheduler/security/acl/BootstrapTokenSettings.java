package dev.steppe.scheduler.security.acl;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties("steppe")
public record BootstrapTokenSettings(
        @Flag(
                "A UUID that becomes the first management token, so that nobody else can bootstrap ACLs. Prefer the variable.")
        @Nullable
        String bootstrapToken) {
    public BootstrapTokenSettings {
        if (bootstrapToken != null && !bootstrapToken.matches(AclBootstrapController.UUID_PATTERN)) {
            throw new StartupException("--bootstrap-token must be a UUID, such as from `uuidgen`");
        }
    }

    @Override
    public String toString() {
        return "BootstrapTokenSettings[hidden]";
    }
}
