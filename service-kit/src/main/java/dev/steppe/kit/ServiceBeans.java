package dev.steppe.kit;

import dev.steppe.kit.http.HttpConventions;
import dev.steppe.kit.http.Tomcats;
import dev.steppe.kit.monitoring.MonitoringBeans;
import dev.steppe.kit.tls.Tls;
import java.io.IOException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

@Configuration(proxyBeanMethods = false)
@Import({MonitoringBeans.class, HttpConventions.class})
class ServiceBeans {
    @Bean
    Tomcats webServerFactory(ServerSettings settings, OwnAddress address, Tls tls) throws IOException {
        Tomcats tomcats = new Tomcats(address.bound(), settings.port());
        tls.secure(tomcats);
        return tomcats;
    }
}
