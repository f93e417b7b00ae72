package dev.steppe.kit;

import dev.steppe.kit.tls.Tls;
import java.net.URI;
import org.springframework.context.ConfigurableApplicationContext;

/** A service that has started. Closing it stops it. */
public final class RunningService implements AutoCloseable {
    private final ConfigurableApplicationContext context;
    private final OwnAddress address;

    RunningService(ConfigurableApplicationContext context) {
        this.context = context;
        this.address = context.getBean(OwnAddress.class);
    }

    public int port() {
        return address.port();
    }

    public URI uri() {
        return URI.create(bean(Tls.class).scheme() + "://" + address.hostPort());
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    @Override
    public void close() {
        context.close();
    }
}
