package dev.steppe.kit.region;

import dev.steppe.kit.settings.Flag;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe")
public record FederationSettings(
        @Flag("Another region of the federation: NAME=GATEWAY_URL.") @DefaultValue
        Map<String, String> peerRegion,

        @Flag("Proves a scheduler to other regions. Prefer the variable: other users can see flags.") @Nullable
        String federationSecret,

        @Flag("The region whose ACL policies, roles, global tokens, namespaces and submit policies all others copy.")
        @Nullable
        String authoritativeRegion) {

    @Override
    public String toString() {
        return "FederationSettings" + peerRegion.keySet();
    }
}
