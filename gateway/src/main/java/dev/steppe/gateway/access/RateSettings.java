package dev.steppe.gateway.access;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupFailure;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe")
public record RateSettings(
        @Flag("Requests a second for each token, and for each address without one; 0 for no limit.")
        @DefaultValue("20000")
        int rateLimit) {

    public RateSettings {
        if (rateLimit < 0) {
            throw new StartupFailure("--rate-limit cannot be negative, but is " + rateLimit);
        }
    }
}
