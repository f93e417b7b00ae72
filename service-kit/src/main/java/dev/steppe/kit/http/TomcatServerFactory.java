package dev.steppe.kit.http;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardHost;
import org.apache.coyote.http11.AbstractHttp11Protocol;
import org.apache.tomcat.util.threads.VirtualThreadExecutor;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.Shutdown;
import org.springframework.util.FileSystemUtils;

/** Makes a Tomcat for an API with many parked requests, where the defaults suit a web site. */
public final class TomcatServerFactory extends TomcatServletWebServerFactory implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 100_000;
    private static final int ACCEPT_BACKLOG = 4_096;
    private static final int HEADER_BYTES = 16 * 1024;

    /** No route reads trailers, but Tomcat reserves this much for them on each request. */
    private static final int TRAILER_BYTES = 512;

    private static final Duration CONNECTION_TIMEOUT = Duration.ofSeconds(60);

    /** Well above the idle timeout of {@code HttpConnectionPool}, so that the client closes a connection first. */
    private static final Duration KEEP_ALIVE = Duration.ofMinutes(5);

    /** A client that is still sending an oversized body sees the 413 only if the rest is read. */
    private static final int MAX_DISCARDED_BYTES = 256 * 1024 * 1024;

    private final Path tempDirectory;

    public TomcatServerFactory(InetAddress address, int port) throws IOException {
        super(port);
        tempDirectory = Files.createTempDirectory("steppe-http-");
        setProtocol(CurrentRequestSocket.Protocol.class.getName());
        setAddress(address);
        setBaseDirectory(tempDirectory.toFile());
        setDocumentRoot(tempDirectory.toFile());
        setShutdown(Shutdown.IMMEDIATE); // InFlightRequestTracker has drained it by then.
        addConnectorCustomizers(TomcatServerFactory::tune);
        addContextCustomizers(TomcatServerFactory::reportErrorsAsText);
    }

    @Override
    public void close() throws IOException {
        FileSystemUtils.deleteRecursively(tempDirectory);
    }

    /** Only this process's user can enter it, and it is deleted with the server. */
    public Path tempDirectory() {
        return tempDirectory;
    }

    /** One more plain listener for a running server. Its requests are told from the others by their scheme. */
    public static Connector connector(String scheme, InetAddress address, int port) {
        Connector connector = new Connector(CurrentRequestSocket.Protocol.class.getName());
        connector.setScheme(scheme);
        connector.setPort(port);
        connector.setThrowOnFailure(true);
        connector.setProperty("bindOnInit", "false"); // so that stopping it frees the port
        ((AbstractHttp11Protocol<?>) connector.getProtocolHandler()).setAddress(address);
        tune(connector);
        return connector;
    }

    private static void tune(Connector connector) {
        connector.setEncodedSolidusHandling("passthrough");
        connector.setEncodedReverseSolidusHandling("passthrough");
        connector.setParseBodyMethods("");
        AbstractHttp11Protocol<?> http = (AbstractHttp11Protocol<?>) connector.getProtocolHandler();
        http.setExecutor(new VirtualThreadExecutor("http-"));
        http.setMaxConnections(MAX_CONNECTIONS);
        http.setAcceptCount(ACCEPT_BACKLOG);
        http.setMaxHttpRequestHeaderSize(HEADER_BYTES);
        http.setMaxTrailerSize(TRAILER_BYTES);
        http.setConnectionTimeout((int) CONNECTION_TIMEOUT.toMillis());
        http.setKeepAliveTimeout((int) KEEP_ALIVE.toMillis());
        http.setMaxKeepAliveRequests(-1);
        http.setUseKeepAliveResponseHeader(false);
        http.setMaxSwallowSize(MAX_DISCARDED_BYTES);
        http.setContinueResponseTiming("onRead");
        // Filter expressions are typed into URLs by hand.
        http.setRelaxedQueryChars("\"<>[\\]^`{|}");
        http.setRelaxedPathChars("[]");
    }

    private static void reportErrorsAsText(Context context) {
        StandardHost host = (StandardHost) context.getParent();
        host.setErrorReportValveClass(PlainTextErrorValve.class.getName());
        host.getPipeline().addValve(new PlainTextErrorValve());
    }
}
