package dev.steppe.agent.discovery.check;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import javax.net.ssl.SSLParameters;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.nio.AsyncResponseConsumer;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.nio.entity.AsyncEntityProducers;
import org.apache.hc.core5.http.nio.ssl.TlsStrategy;
import org.apache.hc.core5.http.nio.support.AsyncRequestBuilder;
import org.apache.hc.core5.http.protocol.DefaultHttpProcessor;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http2.impl.nio.bootstrap.H2MultiplexingRequester;
import org.apache.hc.core5.http2.impl.nio.bootstrap.H2MultiplexingRequesterBootstrap;
import org.apache.hc.core5.http2.protocol.H2RequestContent;
import org.apache.hc.core5.http2.protocol.H2RequestTargetHost;
import org.apache.hc.core5.http2.ssl.H2ClientTlsStrategy;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@code grpc.health.v1.Health/Check} on a connection of its own. Both of its messages have a single field,
 * so plain HTTP/2 does, and the agent needs neither gRPC's library nor protobuf's.
 */
final class GrpcCheckProbe {
    private static final List<String> SERVING_STATUSES =
            List.of("UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN");
    private static final int MAX_REPLY_BYTES = 3 * 1024;

    /** A message starts with a byte that says whether it is compressed, and four that give its length. */
    private static final int PREFIX_BYTES = 5;

    private static final byte FIELD_1_AS_NUMBER = 0x08;
    private static final byte FIELD_1_AS_TEXT = 0x0A;

    private GrpcCheckProbe() {}

    static HealthCheckProbeResult run(ServiceCheck check, ServiceAddress endpoint)
            throws IOException, InterruptedException {
        String name = check.grpcUseTls() && !check.tlsServerName().isEmpty() ? check.tlsServerName() : endpoint.host();
        HttpHost host = new HttpHost(
                check.grpcUseTls() ? "https" : "http", InetAddress.getByName(endpoint.host()), name, endpoint.port());
        H2MultiplexingRequester client = H2MultiplexingRequesterBootstrap.bootstrap()
                .setIOReactorConfig(IOReactorConfig.custom().setIoThreadCount(1).build())
                // The usual processors add "Expect: 100-continue", which no gRPC server answers.
                .setHttpProcessor(new DefaultHttpProcessor(new H2RequestTargetHost(), new H2RequestContent()))
                .setTlsStrategy(tls(check))
                .create();
        try {
            client.start();
            return client.execute(
                            host,
                            AsyncRequestBuilder.post()
                                    .setHttpHost(host)
                                    .setPath("/grpc.health.v1.Health/Check")
                                    .addHeader("te", "trailers")
                                    .addHeader("user-agent", "steppe-check")
                                    .setEntity(AsyncEntityProducers.create(
                                            request(check.grpcService()), ContentType.create("application/grpc")))
                                    .build(),
                            new ReplyReader(),
                            Timeout.of(check.timeout()),
                            null,
                            null)
                    .get();
        } catch (ExecutionException e) {
            throw new IOException(requireNonNullElse(e.getCause(), e).getMessage(), e);
        } finally {
            client.close(CloseMode.IMMEDIATE);
        }
    }

    private static TlsStrategy tls(ServiceCheck check) throws IOException {
        try {
            return new H2ClientTlsStrategy(
                    HttpCheckProbe.tlsContext(check),
                    (_, engine) -> {
                        SSLParameters parameters = engine.getSSLParameters();
                        parameters.setEndpointIdentificationAlgorithm(check.tlsSkipVerify() ? "" : "HTTPS");
                        engine.setSSLParameters(parameters);
                    },
                    null);
        } catch (GeneralSecurityException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static byte[] request(String service) {
        byte[] name = service.getBytes(StandardCharsets.UTF_8);
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.write(FIELD_1_AS_TEXT);
        int length = name.length;
        for (; length > 0x7F; length >>>= 7) {
            message.write(length | 0x80);
        }
        message.write(length);
        message.writeBytes(name);
        return ByteBuffer.allocate(PREFIX_BYTES + message.size())
                .put((byte) 0)
                .putInt(message.size())
                .put(message.toByteArray())
                .array();
    }

    /** The call's status comes in the trailers or, if there is no message, in the headers. */
    private static final class ReplyReader implements AsyncResponseConsumer<HealthCheckProbeResult> {
        private final Map<String, String> headers = new HashMap<>();
        private final ByteBuffer body = ByteBuffer.allocate(MAX_REPLY_BYTES);
        private Consumer<HealthCheckProbeResult> done = _ -> {};

        @Override
        public void consumeResponse(
                HttpResponse response,
                @Nullable EntityDetails entity,
                HttpContext context,
                FutureCallback<HealthCheckProbeResult> result) {
            done = result::completed;
            response.headerIterator().forEachRemaining(this::note);
            if (entity == null || response.getCode() != 200) {
                streamEnd(null);
            }
        }

        @Override
        public void updateCapacity(CapacityChannel channel) throws IOException {
            channel.update(MAX_REPLY_BYTES);
        }

        @Override
        public void consume(ByteBuffer data) throws IOException {
            if (data.remaining() > body.remaining()) {
                throw new IOException("the reply is longer than " + MAX_REPLY_BYTES + " bytes");
            }
            body.put(data);
        }

        @Override
        public void streamEnd(@Nullable List<? extends Header> trailers) {
            if (trailers != null) {
                trailers.forEach(this::note);
            }
            String fault = fault();
            done.accept(
                    fault.isEmpty()
                            ? HealthCheckProbeResult.of(ServiceHealth.PASSING, "grpc ok")
                            : HealthCheckProbeResult.of(ServiceHealth.CRITICAL, fault));
        }

        private void note(Header header) {
            headers.put(header.getName(), header.getValue());
        }

        private String fault() {
            String status = headers.get("grpc-status");
            if (status == null) {
                return "the server speaks HTTP/2, but not gRPC";
            }
            if (!status.equals("0")) {
                return "the health call failed with gRPC status %s: %s"
                        .formatted(Problems.quote(status), Problems.quote(headers.getOrDefault("grpc-message", "")));
            }
            // Protobuf leaves out a field whose value is zero.
            int serving = body.get(PREFIX_BYTES) == FIELD_1_AS_NUMBER ? body.get(PREFIX_BYTES + 1) : 0;
            String name = SERVING_STATUSES.get(serving > 0 && serving < SERVING_STATUSES.size() ? serving : 0);
            return serving == 1 ? "" : "the serving status is " + name;
        }

        @Override
        public void informationResponse(HttpResponse response, HttpContext context) {}

        @Override
        public void failed(Exception cause) {}

        @Override
        public void releaseResources() {}
    }
}
