package dev.steppe.kit;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.logging.LogLevel;

/** The settings that every service has. */
@ConfigurationProperties("steppe")
public record ServerSettings(
        @Flag("The port to listen on; 0 picks a free one.") int port,

        @Flag("The address to listen on.") @DefaultValue("127.0.0.1")
        String bind,

        @Flag("The HOST or HOST:PORT at which other services reach this one, if not where it listens.") @Nullable
        String advertise,

        @Flag("A YAML or .properties file of settings, or a Nomad agent's file or directory.") @Nullable
        Path config,

        @Flag("How much to log: error, warn, info or debug.") @DefaultValue("info")
        LogLevel logLevel,

        @Flag("How to log: text, or json with one object a line.") @DefaultValue("text")
        LogFormat logFormat) {

    public enum LogFormat {
        TEXT,
        JSON
    }

    public ServerSettings {
        if (port < 0 || port > 65_535) {
            throw new StartupException("--port must be between 0 and 65535, but is " + port);
        }
    }

    public StartupException cannotListen(IOException cause) {
        return new StartupException(
                "cannot listen on %s port %d (%s); choose another with --port or --bind"
                        .formatted(bind, port, cause.getMessage()),
                cause);
    }
}
