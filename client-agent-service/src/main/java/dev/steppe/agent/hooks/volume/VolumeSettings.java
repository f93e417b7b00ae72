package dev.steppe.agent.hooks.volume;

import dev.steppe.kit.settings.Flag;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties("steppe")
public record VolumeSettings(
        @Flag("Where `volume create` makes host volumes. Default: host-volumes in --data-dir.") @Nullable
        Path hostVolumesDir) {}
