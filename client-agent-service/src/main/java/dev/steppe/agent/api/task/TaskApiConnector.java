package dev.steppe.agent.api.task;

import dev.steppe.kit.http.TomcatServerFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.apache.catalina.Service;
import org.apache.catalina.connector.Connector;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.stereotype.Component;

/** The listener on the agent's own web server to which every task's socket leads. It opens when a task first connects. */
@Component
final class TaskApiConnector implements ApplicationListener<WebServerInitializedEvent> {
    /** The scheme of the requests that arrive here. */
    static final String SCHEME = "task-api";

    private final CompletableFuture<Service> server = new CompletableFuture<>();
    private final Path directory;
    private boolean open;

    TaskApiConnector(TomcatServerFactory factory) {
        this.directory = factory.tempDirectory();
    }

    @Override
    public void onApplicationEvent(WebServerInitializedEvent event) {
        server.complete(((TomcatWebServer) event.getWebServer()).getTomcat().getService());
    }

    /** A private directory with a short path, since that of a socket can have only 107 bytes. */
    Path directory() {
        return directory;
    }

    SocketChannel connect() throws IOException {
        Path path = directory.resolve("api.sock");
        synchronized (this) {
            if (!open) {
                Connector connector = TomcatServerFactory.connector(SCHEME, InetAddress.getLoopbackAddress(), -1);
                connector.setProperty("unixDomainSocketPath", path.toString());
                server.join().addConnector(connector);
                open = true;
            }
        }
        return SocketChannel.open(UnixDomainSocketAddress.of(path));
    }
}
