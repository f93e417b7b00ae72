package dev.steppe.kit.client;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.ErrorDetail;
import dev.steppe.model.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * A response whose body has not been read yet. It must be closed. Its connection is reused only if the body was read to
 * the end.
 */
public final class InternalHttpResponse implements AutoCloseable {
    private static final int MAX_ERROR_BYTES = 256 * 1024;

    private final ClassicHttpResponse head;
    private final InputStream content;
    private final BooleanSupplier bodyWaiting;
    private final List<Runnable> onClose = new ArrayList<>(3);
    private boolean complete;

    InternalHttpResponse(ClassicHttpResponse head, BooleanSupplier bodyWaiting) throws IOException {
        this.bodyWaiting = bodyWaiting;
        this.head = head;
        HttpEntity entity = head.getEntity();
        this.content = entity == null ? InputStream.nullInputStream() : entity.getContent();
        this.complete = entity == null || entity.getContentLength() == 0;
    }

    public int status() {
        return head.getCode();
    }

    public @Nullable String header(String name) {
        Header header = head.getFirstHeader(name);
        return header == null ? null : header.getValue();
    }

    public InputStream body() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                return trackEndOfBody(content.read());
            }

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                return trackEndOfBody(content.read(buffer, offset, length));
            }

            @Override
            public int available() throws IOException {
                return content.available();
            }
        };
    }

    /** Reads an error response as the refusal that the other service threw. */
    public Refusal refusal() {
        ErrorCode code = ErrorCode.of(status(), header(ErrorCode.HEADER));
        try {
            String text = new String(body().readNBytes(MAX_ERROR_BYTES), StandardCharsets.UTF_8);
            return new Refusal(code, text, ErrorDetail.messageOf(text, header(ErrorDetail.HEADER)));
        } catch (IOException _) {
            return new Refusal(code, "status " + status());
        }
    }

    @Override
    public void close() {
        // Newest first, so that the connection is given back only when nothing else refers to it.
        onClose.reversed().forEach(Runnable::run);
        onClose.clear();
    }

    InternalHttpResponse whenClosed(Runnable action) {
        onClose.add(action);
        return this;
    }

    Header[] headers() {
        return head.getHeaders();
    }

    /** The declared length of the body, or -1 for a stream. */
    long length() {
        HttpEntity entity = head.getEntity();
        return entity == null ? 0 : entity.getContentLength();
    }

    /** True only if more of the body has arrived, so that the next read will not wait for the sender. */
    boolean hasBodyWaiting() {
        return bodyWaiting.getAsBoolean();
    }

    boolean leavesConnectionReusable() {
        return complete && !"close".equalsIgnoreCase(header(HttpHeaders.CONNECTION));
    }

    private int trackEndOfBody(int read) {
        complete |= read < 0;
        return read;
    }
}
