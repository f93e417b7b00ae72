package dev.steppe.cli.vault;

import dev.steppe.cli.client.CaCertificateLoader;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.stream.Collectors;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Calls Vault as an operator, with the variables that the {@code vault} command reads. */
final class VaultAdminClient {
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final int MAX_REPLY_BYTES = 4 * 1024 * 1024;

    private final Map<String, String> environment;
    private final String address;
    private final String token;

    VaultAdminClient(Map<String, String> environment) throws IOException {
        this.environment = environment;
        this.address = variable("VAULT_ADDR").replaceFirst("/+$", "");
        Path saved = Path.of(variable("HOME"), ".vault-token");
        this.token = variable("VAULT_TOKEN").isEmpty() && saved.isAbsolute() && Files.isRegularFile(saved)
                ? Files.readString(saved).strip()
                : variable("VAULT_TOKEN");
        if (!address.matches("https?://[\\w.:\\[\\]/-]+")) {
            throw new CommandFailedException("set VAULT_ADDR to a URL such as https://vault.example.com:8200");
        } else if (!token.matches("[!-~]+")) {
            throw new CommandFailedException("set VAULT_TOKEN to a token that may manage auth methods and policies");
        } else if (!variable("VAULT_CLIENT_CERT").isEmpty()) {
            throw new CommandFailedException("-apply shows Vault no client certificate; run `steppe vault setup | sh`");
        }
    }

    JsonNode call(String path, @Nullable JsonNode body) throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) URI.create(address + "/v1/" + path).toURL().openConnection();
        if (connection instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(trusted().getSocketFactory());
        }
        connection.setInstanceFollowRedirects(false); // the token must not travel to another host
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        connection.setRequestProperty("X-Vault-Token", token);
        if (!variable("VAULT_NAMESPACE").isEmpty()) {
            connection.setRequestProperty("X-Vault-Namespace", variable("VAULT_NAMESPACE"));
        }
        try {
            if (body != null) {
                connection.setRequestMethod("PUT");
                connection.setRequestProperty("Content-Type", "application/json");
                connection.setDoOutput(true);
                connection.getOutputStream().write(Json.bytes(body));
            }
            int status = connection.getResponseCode();
            JsonNode reply = read(status / 100 == 2 ? connection.getInputStream() : connection.getErrorStream());
            if (status / 100 != 2) {
                throw new CommandFailedException("Vault answered %d at %s: %s"
                        .formatted(
                                status,
                                path,
                                reply.path("errors")
                                        .valueStream()
                                        .map(error -> error.asString("").strip())
                                        .collect(Collectors.joining("; "))));
            }
            return reply;
        } catch (IOException e) {
            throw new CommandFailedException("cannot reach Vault at %s (%s); check VAULT_ADDR and VAULT_CACERT"
                    .formatted(address, e.getMessage()));
        }
    }

    private JsonNode read(@Nullable InputStream body) throws IOException {
        try (body) {
            byte[] bytes = body == null ? new byte[0] : body.readNBytes(MAX_REPLY_BYTES);
            return bytes.length == 0 ? Json.object() : Json.parse(bytes);
        } catch (Refusal _) {
            throw new CommandFailedException(address + " did not answer with JSON; is it the address of Vault?");
        }
    }

    /** Not the default context, which may trust the cluster's authority alone. */
    private SSLContext trusted() throws IOException {
        if (!variable("VAULT_CACERT").isEmpty()) {
            return CaCertificateLoader.in(Path.of(variable("VAULT_CACERT")));
        }
        try {
            SSLContext system = SSLContext.getInstance("TLS");
            system.init(null, null, null);
            return system;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private String variable(String name) {
        return environment.getOrDefault(name, "").strip();
    }
}
