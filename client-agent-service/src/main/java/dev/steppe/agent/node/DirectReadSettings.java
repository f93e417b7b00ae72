package dev.steppe.agent.node;

import dev.steppe.kit.settings.Flag;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties("steppe")
public record DirectReadSettings(
        @Flag(
                "Whether Nomad's clients may read logs and files at this agent, not only through a gateway. Unless set, they may on a loopback address without TLS.")
        @Nullable
        Boolean directReads) {}
