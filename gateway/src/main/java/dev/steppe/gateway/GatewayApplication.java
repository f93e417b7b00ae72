package dev.steppe.gateway;

import dev.steppe.kit.Service;
import dev.steppe.kit.client.SchedulerClient;
import dev.steppe.kit.trust.Credential;
import dev.steppe.kit.trust.SecretSettings;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;

/** The stateless front door of a cluster. */
@Configuration(proxyBeanMethods = false)
@ComponentScan
public class GatewayApplication {
    public static final Service SERVICE = new Service(
            "gateway",
            "Serves the public API in front of the schedulers. It keeps no state, so run as many as you like.",
            4646,
            GatewayApplication.class,
            GatewaySettings.class,
            SecretSettings.class);

    public static void main(String[] args) {
        SERVICE.run(args);
    }

    @Bean
    SchedulerClient schedulers(GatewaySettings settings, SecretSettings secrets) {
        return SchedulerClient.of(settings.schedulers(), Credential.gateway(secrets.requireClusterSecret()));
    }
}
