package dev.steppe.kit.socket;

import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.tls.ClientTlsContextSource;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.websocket.ClientEndpointConfig;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.apache.tomcat.websocket.WsWebSocketContainer;
import org.apache.tomcat.websocket.server.WsSci;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.http.HttpHeaders;

/** Accepts and opens WebSockets. A service that accepts them imports this as a bean. */
public final class WebSocketConnector implements ServletContextInitializer {
    @Override
    public void onStartup(ServletContext context) throws ServletException {
        new WsSci().onStartup(Set.of(), context);
    }

    public static boolean isUpgrade(HttpServletRequest request) {
        return "websocket".equalsIgnoreCase(request.getHeader(HttpHeaders.UPGRADE));
    }

    /** Upgrades the request. {@code onOpen} is called if that works, and must not block. */
    public static void accept(HttpServletRequest request, HttpServletResponse response, Consumer<TextWebSocket> onOpen)
            throws IOException {
        TextWebSocket socket = new TextWebSocket(onOpen);
        ServerEndpointConfig config = ServerEndpointConfig.Builder.create(TextWebSocket.class, "/")
                .subprotocols(List.of(CallerTokenAndAddressHeaders.BROWSER_PROTOCOL))
                .configurator(new ServerEndpointConfig.Configurator() {
                    @Override
                    public <T> T getEndpointInstance(Class<T> type) {
                        return type.cast(socket);
                    }
                })
                .build();
        var container = (ServerContainer) request.getServletContext().getAttribute(ServerContainer.class.getName());
        try {
            container.upgradeHttpToWebSocket(request, response, config, Map.of());
        } catch (DeploymentException e) {
            throw new IOException(e);
        }
    }

    /** {@code target} is a URL without its scheme. */
    public static TextWebSocket open(String target, ClientTlsContextSource transport, Map<String, String> headers)
            throws IOException {
        Optional<SSLContext> tls = transport.context();
        URI address = URI.create((tls.isPresent() ? "wss://" : "ws://") + target);
        ClientEndpointConfig config = ClientEndpointConfig.Builder.create()
                .sslContext(tls.orElse(null))
                .configurator(new ClientEndpointConfig.Configurator() {
                    @Override
                    public void beforeRequest(Map<String, List<String>> sent) {
                        headers.forEach((name, value) -> sent.put(name, List.of(value)));
                    }
                })
                .build();
        TextWebSocket socket = new TextWebSocket(_ -> {});
        try {
            new WsWebSocketContainer().connectToServer(socket, config, address);
        } catch (DeploymentException e) {
            throw new IOException(e.getMessage(), e);
        }
        return socket;
    }
}
