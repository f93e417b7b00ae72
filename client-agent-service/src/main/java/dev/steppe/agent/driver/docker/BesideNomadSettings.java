package dev.steppe.agent.driver.docker;

import dev.steppe.kit.settings.Flag;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties("steppe")
public record BesideNomadSettings(
        @Flag("Whether a Nomad client shares this machine. Unless set, whether one runs when the agent starts.")
        @Nullable
        Boolean besideNomad) {}
