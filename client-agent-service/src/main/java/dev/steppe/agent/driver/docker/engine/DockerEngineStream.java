package dev.steppe.agent.driver.docker.engine;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A long call to the engine on a socket of its own. docker-java spends a platform thread on each such call and cannot
 * close only its sending half, which is how a command learns that its input has ended.
 */
public final class DockerEngineStream implements Closeable {
    public static final int STDOUT = 1;
    public static final int STDERR = 2;

    private static final int MAX_LINE_BYTES = 16 * 1024;
    private static final int MAX_FRAME_BYTES = 4 * 1024 * 1024;

    private final SocketChannel channel;
    private final InputStream in;

    public record Frame(int stream, ByteBuffer bytes) {}

    /** HTTP/1.0, so that the reply is not chunked and simply ends with the connection. */
    DockerEngineStream(URI endpoint, String methodAndPath, Map<String, String> headers, InputStream body, long length)
            throws IOException {
        channel = SocketChannel.open(
                endpoint.getScheme().equals("unix")
                        ? UnixDomainSocketAddress.of(endpoint.getPath())
                        : new InetSocketAddress(endpoint.getHost(), endpoint.getPort()));
        in = new BufferedInputStream(Channels.newInputStream(channel));
        try {
            StringBuilder request = new StringBuilder(
                    "%s HTTP/1.0\r\nHost: docker\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"
                            .formatted(methodAndPath, length));
            headers.forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
            input().write((request + "\r\n").getBytes(StandardCharsets.US_ASCII));
            if (body.transferTo(input()) != length) {
                throw new IOException("the file changed while it was sent");
            }
            readHead();
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    public InputStream body() {
        return in;
    }

    /** Closing it tells the engine that the input has ended, and leaves the output open. */
    public OutputStream input() {
        OutputStream out = Channels.newOutputStream(channel);
        return new FilterOutputStream(out) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                this.out.write(bytes, offset, length);
            }

            @Override
            public void close() throws IOException {
                if (channel.isOpen()) {
                    channel.shutdownOutput();
                }
            }
        };
    }

    /** The next piece of a stream that carries both outputs, or null at its end. */
    public @Nullable Frame nextFrame() throws IOException {
        ByteBuffer header = ByteBuffer.wrap(in.readNBytes(8));
        if (header.limit() < 8) {
            return null;
        }
        int length = header.getInt(4);
        byte[] bytes = in.readNBytes(Math.clamp(length, 0, MAX_FRAME_BYTES));
        if (bytes.length != length) {
            throw new EOFException("the engine's stream broke off");
        }
        return new Frame(header.get(0), ByteBuffer.wrap(bytes));
    }

    /** The next line with its ending, or nothing at the end of the stream. */
    public byte[] nextLine() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = in.read(); next >= 0; next = in.read()) {
            line.write(next);
            if (next == '\n' || line.size() == MAX_LINE_BYTES) {
                break;
            }
        }
        return line.toByteArray();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void readHead() throws IOException {
        String status = new String(nextLine(), StandardCharsets.US_ASCII);
        if (!status.matches("(?s)HTTP/1\\.\\d \\d{3}.*")) {
            throw new IOException("the engine did not answer");
        }
        while (nextLine().length > 2) {
            // No header matters.
        }
        int code = Integer.parseInt(status, 9, 12, 10);
        if (code >= 300) {
            throw new DockerEngineClient.EngineRefusedException(
                    code, new String(in.readNBytes(MAX_LINE_BYTES), StandardCharsets.UTF_8));
        }
    }
}
