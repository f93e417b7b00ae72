package dev.steppe.gateway;

import dev.steppe.gateway.access.RateSettings;
import dev.steppe.kit.Service;
import dev.steppe.kit.client.SchedulerClient;
import dev.steppe.kit.guard.GuardBeans;
import dev.steppe.kit.guard.GuardSettings;
import dev.steppe.kit.region.FederationSettings;
import dev.steppe.kit.tls.Tls;
import dev.steppe.kit.trust.Credential;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.protocol.ServiceRole;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** The stateless front door of a cluster. */
@Configuration(proxyBeanMethods = false)
@ComponentScan
@Import(GuardBeans.class)
public class GatewayApplication {
    public static final Service SERVICE = new Service(
            "gateway",
            "Serves the public API in front of the schedulers. It keeps no state, so run as many as you like.",
            4646,
            GatewayApplication.class,
            GatewaySettings.class,
            FederationSettings.class,
            GuardSettings.class,
            RateSettings.class,
            SecretSettings.class);

    public static void main(String[] args) {
        SERVICE.run(args);
    }

    @Bean
    SchedulerClient schedulers(GatewaySettings settings, SecretSettings secrets, Tls tls) {
        return SchedulerClient.of(
                settings.schedulers(),
                Credential.gateway(secrets.requireClusterSecret()),
                tls.towards(ServiceRole.SCHEDULER));
    }
}
