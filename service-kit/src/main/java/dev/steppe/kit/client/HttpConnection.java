package dev.steppe.kit.client;

import dev.steppe.kit.http.CurrentRequestSocket;
import dev.steppe.kit.monitoring.CurrentRequestId;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.InternalCallAuthHeaders;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.message.MessageSupport;
import org.springframework.http.HttpHeaders;

/** One blocking HTTP/1.1 connection. A request runs on the calling thread from start to end. */
final class HttpConnection {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(5);

    /** HttpCore keeps three buffers of this size for each connection. Larger reads and writes bypass them. */
    private static final Http1Config SMALL_BUFFERS =
            Http1Config.custom().setBufferSize(4 * 1024).build();

    /** More than the framing of chunks and TLS records can account for. */
    private static final int FRAMING_BYTES = 1024;

    private final URI address;
    private final SocketChannel channel;
    private final DefaultBHttpClientConnection http = new DefaultBHttpClientConnection(SMALL_BUFFERS);
    private final String hostHeader;
    private volatile long idleSince;

    HttpConnection(URI address, ClientTlsContextSource transport) throws IOException {
        this.address = address;
        this.channel = SocketChannel.open();
        try {
            int port = address.getPort() < 0 ? 80 : address.getPort();
            channel.socket().connect(new InetSocketAddress(address.getHost(), port), (int) CONNECT_TIMEOUT.toMillis());
            channel.socket().setTcpNoDelay(true);
            hostHeader = hostHeader();
            Optional<SSLContext> tls = transport.context();
            http.bind(tls.isPresent() ? handshake(tls.get()) : channel.socket());
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    URI address() {
        return address;
    }

    InternalHttpResponse exchange(InternalHttpRequest call, InternalCallAuthHeaders credential) throws IOException {
        channel.socket().setSoTimeout(Math.clamp(call.readTimeout().toMillis(), 1, Integer.MAX_VALUE));
        if (call.isEventStream()) {
            channel.socket().setReceiveBufferSize(CurrentRequestSocket.EVENT_STREAM_BUFFER_BYTES);
        }
        try {
            ClassicHttpRequest request = request(call, credential);
            http.sendRequestHeader(request);
            http.sendRequestEntity(request);
            http.flush();
            ClassicHttpResponse head;
            do {
                head = http.receiveResponseHeader();
            } while (head != null && head.getCode() < 200);
            if (head == null) {
                throw new IOException("the connection was closed without a reply");
            }
            if (MessageSupport.canResponseHaveBody(call.method(), head)) {
                http.receiveResponseEntity(head);
            }
            return new InternalHttpResponse(head, this::hasBodyWaiting);
        } catch (HttpException e) {
            throw new IOException("the reply is not HTTP", e);
        }
    }

    /**
     * Whether the server has kept the connection open. The check never blocks, so it can precede every request. A write
     * that failed on a dead connection could not be told from one that was applied, and so could not be retried.
     */
    boolean isUsable() {
        try {
            channel.configureBlocking(false);
            boolean nothingToRead = channel.read(ByteBuffer.allocate(1)) == 0;
            channel.configureBlocking(true);
            return nothingToRead;
        } catch (IOException _) {
            return false;
        }
    }

    void markIdle() {
        idleSince = System.nanoTime();
    }

    Duration idleFor() {
        return Duration.ofNanos(System.nanoTime() - idleSince);
    }

    /** Any thread may call this. It wakes a thread that is blocked on the connection. */
    void close() {
        try {
            channel.close();
        } catch (IOException _) {
            // There is nothing left to release.
        }
    }

    private boolean hasBodyWaiting() {
        try {
            return channel.socket().getInputStream().available() > FRAMING_BYTES;
        } catch (IOException _) {
            return false;
        }
    }

    private Socket handshake(SSLContext context) throws IOException {
        Socket plain = channel.socket();
        plain.setSoTimeout((int) HANDSHAKE_TIMEOUT.toMillis());
        SSLSocket secure =
                (SSLSocket) context.getSocketFactory().createSocket(plain, address.getHost(), plain.getPort(), true);
        secure.startHandshake();
        return secure;
    }

    /**
     * The Host header holds the IP address, because a service with ACLs off refuses host names that it does not know.
     */
    private String hostHeader() {
        String ip = channel.socket().getInetAddress().getHostAddress();
        return (ip.contains(":") ? "[" + ip.replaceFirst("%.*", "") + "]" : ip) + ":"
                + channel.socket().getPort();
    }

    private ClassicHttpRequest request(InternalHttpRequest call, InternalCallAuthHeaders credential) {
        ClassicHttpRequest request = new BasicClassicHttpRequest(call.method(), null, null, call.target());
        request.addHeader(HttpHeaders.HOST, hostHeader);
        call.headers().forEach(request::addHeader);
        call.credentialOrElse(credential).headers().forEach(request::setHeader);
        CurrentRequestId.current().ifPresent(id -> request.setHeader(CurrentRequestId.HEADER, id));
        HttpEntity body = call.entity();
        if (body != null) {
            request.setEntity(body);
            if (body.getContentLength() < 0) {
                request.addHeader(HttpHeaders.TRANSFER_ENCODING, "chunked");
            } else {
                request.addHeader(HttpHeaders.CONTENT_LENGTH, body.getContentLength());
            }
        }
        return request;
    }
}
