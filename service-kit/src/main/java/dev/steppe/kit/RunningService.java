package dev.steppe.kit;

import static java.util.Objects.requireNonNull;

import dev.steppe.kit.tls.ServiceTlsContext;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import java.net.URI;
import java.util.List;
import org.springframework.boot.web.servlet.AbstractFilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.boot.web.servlet.ServletContextInitializerBeans;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;

/** A service that has started. Closing it stops it. */
public final class RunningService implements AutoCloseable {
    private final ConfigurableApplicationContext context;
    private final AdvertisedAddress address;

    RunningService(ConfigurableApplicationContext context) {
        this.context = context;
        this.address = context.getBean(AdvertisedAddress.class);
    }

    public int port() {
        return address.port();
    }

    public URI uri() {
        return URI.create(bean(ServiceTlsContext.class).scheme() + "://" + address.hostPort());
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    /** Serves a request as the service's port would: through each of its filters, and then its controllers. */
    public FilterChain entryPoint() {
        FilterChain chain = bean(DispatcherServlet.class)::service;
        for (ServletContextInitializer bean : List.copyOf(new ServletContextInitializerBeans(context.getBeanFactory()))
                .reversed()) {
            if (bean instanceof AbstractFilterRegistrationBean<?> registration) {
                Filter filter = requireNonNull(registration.getFilter());
                FilterChain rest = chain;
                chain = (request, response) -> filter.doFilter(request, response, rest);
            }
        }
        return chain;
    }

    @Override
    public void close() {
        context.close();
    }
}
