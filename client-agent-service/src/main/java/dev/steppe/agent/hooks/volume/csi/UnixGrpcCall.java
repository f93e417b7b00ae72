package dev.steppe.agent.hooks.volume.csi;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Durations;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.nio.AsyncResponseConsumer;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.nio.command.RequestExecutionCommand;
import org.apache.hc.core5.http.nio.entity.AsyncEntityProducers;
import org.apache.hc.core5.http.nio.support.AsyncRequestBuilder;
import org.apache.hc.core5.http.nio.support.BasicClientExchangeHandler;
import org.apache.hc.core5.http.protocol.DefaultHttpProcessor;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.http2.impl.nio.bootstrap.H2MultiplexingRequester;
import org.apache.hc.core5.http2.impl.nio.bootstrap.H2MultiplexingRequesterBootstrap;
import org.apache.hc.core5.http2.protocol.H2RequestContent;
import org.apache.hc.core5.http2.protocol.H2RequestTargetHost;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.Command;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.reactor.IOSession;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/** One gRPC call on a Unix socket, in plain HTTP/2. Calls are rare, so each has a connection of its own. */
final class UnixGrpcCall implements AsyncResponseConsumer<Boolean> {
    static final int NOT_FOUND = 5;
    static final int UNIMPLEMENTED = 12;

    private static final HttpHost HOST = new HttpHost("localhost");
    private static final int MAX_REPLY_BYTES = 4 << 20;
    private static final int MAX_MESSAGE_LENGTH = 500;

    /** A message starts with a byte that says whether it is compressed, and four that give its length. */
    private static final int PREFIX_BYTES = 5;

    private final Map<String, String> headers = new HashMap<>();
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    /** The server has answered with a status other than OK. */
    static final class GrpcStatusException extends IOException {
        private static final long serialVersionUID = 1;

        final int status;

        GrpcStatusException(int status, String message) {
            super(message);
            this.status = status;
        }
    }

    private UnixGrpcCall() {}

    /** @param method such as {@code csi.v1.Identity/Probe} */
    static ProtoMessage call(Path socket, String method, ProtoMessage request, Duration timeout)
            throws IOException, InterruptedException {
        String name = method.substring(method.indexOf('/') + 1);
        if (!Files.exists(socket, LinkOption.NOFOLLOW_LINKS) || Files.isSymbolicLink(socket)) {
            throw new IOException("the plug-in has not made its socket");
        }
        byte[] message = request.toBytes();
        byte[] framed = ByteBuffer.allocate(PREFIX_BYTES + message.length)
                .put((byte) 0)
                .putInt(message.length)
                .put(message)
                .array();
        UnixGrpcCall reply = new UnixGrpcCall();
        H2MultiplexingRequester client = H2MultiplexingRequesterBootstrap.bootstrap()
                .setIOReactorConfig(IOReactorConfig.custom().setIoThreadCount(1).build())
                // The usual processors add "Expect: 100-continue", which no gRPC server answers.
                .setHttpProcessor(new DefaultHttpProcessor(new H2RequestTargetHost(), new H2RequestContent()))
                .create();
        try {
            client.start();
            IOSession session = client.connect(
                            HOST, UnixDomainSocketAddress.of(socket), null, Timeout.of(timeout), null, null)
                    .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            var producer = AsyncRequestBuilder.post()
                    .setHttpHost(HOST)
                    .setPath("/" + method)
                    .addHeader("te", "trailers")
                    .addHeader("grpc-timeout", timeout.toSeconds() + "S")
                    .setEntity(AsyncEntityProducers.create(framed, ContentType.create("application/grpc")))
                    .build();
            session.enqueue(
                    new RequestExecutionCommand(
                            new BasicClientExchangeHandler<>(producer, reply, null), HttpCoreContext.create()),
                    Command.Priority.NORMAL);
            reply.ended.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            return reply.result(name);
        } catch (TimeoutException e) {
            throw new IOException("the plug-in did not answer " + name + " within " + Durations.format(timeout), e);
        } catch (ExecutionException e) {
            throw new IOException(
                    "the plug-in did not answer " + name + ": "
                            + requireNonNullElse(e.getCause(), e).getMessage(),
                    e);
        } finally {
            client.close(CloseMode.IMMEDIATE);
        }
    }

    /** The call's status comes in the trailers or, if there is no message, in the headers. */
    private ProtoMessage result(String name) throws IOException {
        String status = headers.getOrDefault("grpc-status", "");
        if (!status.matches("\\d{1,2}")) {
            throw new IOException("the plug-in speaks HTTP/2, but not gRPC");
        }
        if (!status.equals("0")) {
            String text = headers.getOrDefault("grpc-message", "")
                    .replaceAll("%(?!\\p{XDigit}{2})", "%25")
                    .replace("+", "%2B");
            text = URLDecoder.decode(text, StandardCharsets.UTF_8).replaceAll("\\p{Cntrl}+", " ");
            throw new GrpcStatusException(
                    Integer.parseInt(status),
                    "the plug-in failed %s with gRPC status %s: %s"
                            .formatted(name, status, text.substring(0, Math.min(text.length(), MAX_MESSAGE_LENGTH))));
        }
        ByteBuffer bytes = ByteBuffer.wrap(body.toByteArray());
        if (bytes.remaining() < PREFIX_BYTES || bytes.get() != 0 || bytes.getInt() != bytes.remaining()) {
            throw new IOException("the plug-in's answer to " + name + " is not one plain message");
        }
        return ProtoMessage.parse(bytes);
    }

    @Override
    public void consumeResponse(
            HttpResponse response,
            @Nullable EntityDetails entity,
            HttpContext context,
            FutureCallback<Boolean> result) {
        response.headerIterator().forEachRemaining(this::note);
        if (entity == null) {
            ended.complete(true);
        }
    }

    @Override
    public void updateCapacity(CapacityChannel channel) throws IOException {
        channel.update(MAX_REPLY_BYTES);
    }

    @Override
    public void consume(ByteBuffer data) throws IOException {
        if (body.size() + data.remaining() > MAX_REPLY_BYTES) {
            throw new IOException("the answer is longer than " + MAX_REPLY_BYTES + " bytes");
        }
        byte[] bytes = new byte[data.remaining()];
        data.get(bytes);
        body.writeBytes(bytes);
    }

    @Override
    public void streamEnd(@Nullable List<? extends Header> trailers) {
        if (trailers != null) {
            trailers.forEach(this::note);
        }
        ended.complete(true);
    }

    @Override
    public void failed(Exception cause) {
        ended.completeExceptionally(cause);
    }

    @Override
    public void informationResponse(HttpResponse response, HttpContext context) {}

    @Override
    public void releaseResources() {}

    private void note(Header header) {
        headers.put(header.getName(), header.getValue());
    }
}
