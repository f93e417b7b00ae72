package dev.steppe.agent.consul.http;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Where the agent serves Consul's HTTP API. */
@ConfigurationProperties("steppe")
public record ConsulApiSettings(
        @Flag(
                "The port of Consul's HTTP API; 0 turns it off. Unless set, it is 8500 if that is free and there is no --consul-address.")
        @Nullable
        Integer consulPort,

        @Flag(
                "The addresses of Consul's HTTP API. Unless set: 127.0.0.1, --bind and the containers' bridges, for this machine and its containers alone.")
        @DefaultValue
        List<String> consulBind) {
    public static final int DEFAULT_PORT = 8500;

    public ConsulApiSettings {
        if (consulPort != null && (consulPort < 0 || consulPort > 65_535)) {
            throw new StartupException("--consul-port must be between 0 and 65535, but is " + consulPort);
        }
    }
}
