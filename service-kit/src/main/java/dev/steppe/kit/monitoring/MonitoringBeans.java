package dev.steppe.kit.monitoring;

import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
public class MonitoringBeans {
    @Bean
    Metrics metrics(ObjectProvider<Readings> readings) {
        return new Metrics(readings::stream);
    }

    @Bean
    MeterRegistry meterRegistry(Metrics metrics) {
        return metrics.registry();
    }

    @Bean
    Observer observer(Metrics metrics) {
        return new Observer(metrics);
    }
}
