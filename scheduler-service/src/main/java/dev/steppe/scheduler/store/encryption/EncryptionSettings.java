package dev.steppe.scheduler.store.encryption;

import dev.steppe.kit.settings.Flag;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The secrets that encrypt variables and signing keys. */
@ConfigurationProperties("steppe.variable")
public record EncryptionSettings(
        @Flag("The secret that encrypts variables, the same on every scheduler; without it, the cluster secret does.")
        @Nullable
        String key,

        @Flag("Secrets that only decrypt variables: for a rotation, or after a restore from another cluster.")
        @DefaultValue
        List<String> otherKeys) {

    @Override
    public String toString() {
        return "EncryptionSettings[hidden]";
    }
}
