package dev.steppe.agent.discovery.check;

import dev.steppe.agent.spi.driver.BlockingCallTimeout;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.ServiceCheck;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;

/** Runs an HTTP, TCP or gRPC check once. */
public final class NetworkCheckProbe {
    private NetworkCheckProbe() {}

    public static HealthCheckProbeResult run(ServiceCheck check, ServiceAddress endpoint) throws InterruptedException {
        try {
            return BlockingCallTimeout.run(check.timeout(), () -> probe(check, endpoint));
        } catch (IOException | RuntimeException e) {
            return HealthCheckProbeResult.failure(endpoint.toString(), e);
        }
    }

    private static HealthCheckProbeResult probe(ServiceCheck check, ServiceAddress endpoint)
            throws IOException, InterruptedException {
        if (check.type().equals("grpc")) {
            return GrpcCheckProbe.run(check, endpoint);
        }
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(endpoint.host(), endpoint.port()));
            return check.type().equals("tcp")
                    ? HealthCheckProbeResult.of(ServiceHealth.PASSING, "tcp ok")
                    : HttpCheckProbe.run(check, endpoint, socket);
        }
    }
}
