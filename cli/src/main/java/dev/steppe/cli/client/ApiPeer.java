package dev.steppe.cli.client;

import java.util.function.Consumer;
import javax.net.ssl.HttpsURLConnection;

/**
 * What an {@link ApiClient} talks to. Nomad, Consul and Vault differ from a gateway only in this.
 *
 * @param addressAdvice what to do when nothing answers
 * @param tlsAdvice what to do when the handshake fails
 * @param tls prepares each HTTPS connection
 */
public record ApiPeer(
        String name, String tokenHeader, String addressAdvice, String tlsAdvice, Consumer<HttpsURLConnection> tls) {
    static final ApiPeer GATEWAY = new ApiPeer(
            "a gateway",
            ApiClient.TOKEN_HEADER,
            "start a cluster with `steppe dev`, or set STEPPE_ADDR",
            "give its CA with -ca-cert or STEPPE_CACERT",
            _ -> {});
}
