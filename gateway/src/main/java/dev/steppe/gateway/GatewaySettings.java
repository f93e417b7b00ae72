package dev.steppe.gateway;

import dev.steppe.kit.settings.Flag;
import java.net.URI;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties("steppe")
record GatewaySettings(
        @Flag("The schedulers' addresses, such as http://10.0.0.1:4647.")
        List<URI> schedulers) {}
