package dev.steppe.kit;

import dev.steppe.kit.http.HttpConventions;
import dev.steppe.kit.http.Tomcats;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

@Configuration(proxyBeanMethods = false)
@Import(HttpConventions.class)
class ServiceBeans {
    @Bean
    Tomcats webServerFactory(ServerSettings settings, OwnAddress address) throws IOException {
        return new Tomcats(address.bound(), settings.port());
    }

    @Bean
    MeterRegistry meterRegistry() {
        return new SimpleMeterRegistry();
    }
}
