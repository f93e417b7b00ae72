package dev.steppe.agent.node.plugin;

import dev.steppe.kit.settings.Flag;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties("steppe")
public record PluginSettings(
        @Flag("A directory of jars, each with one or more task drivers.") @Nullable
        Path pluginDir) {}
