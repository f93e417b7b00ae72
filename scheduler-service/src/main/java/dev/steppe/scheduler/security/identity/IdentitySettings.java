package dev.steppe.scheduler.security.identity;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.net.URI;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** How the tokens of tasks name this cluster. */
@ConfigurationProperties("steppe")
public record IdentitySettings(
        @Flag(
                "The URL at which others reach this region's gateways: the `iss` of tasks' tokens. It turns OIDC discovery on.")
        @Nullable
        URI oidcIssuer) {
    public IdentitySettings {
        if (oidcIssuer != null
                && (!Set.of("http", "https").contains(String.valueOf(oidcIssuer.getScheme()))
                        || oidcIssuer.getRawAuthority() == null
                        || oidcIssuer.getRawUserInfo() != null
                        || oidcIssuer.getRawQuery() != null
                        || oidcIssuer.getRawFragment() != null)) {
            throw new StartupException(
                    "--oidc-issuer must be a URL such as https://steppe.example.com, with no user, query or fragment");
        }
    }
}
