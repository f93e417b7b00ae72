package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.hooks.vault.VaultException.Kind;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.VaultPath;
import java.time.Instant;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Gets one task's token, renews it, and logs in again when it is revoked or near its longest life. Thread-safe. */
final class VaultTokenKeeper {
    private final VaultClient client;
    private final Login login;
    private final Consumer<String> events;
    private final ReentrantLock lock = new ReentrantLock();
    private volatile Token token = Token.NONE;
    private volatile Instant due = Instant.EPOCH;
    private int failures;
    private String lastProblem = "";

    /**
     * @param identity signs a JWT, or throws a {@link Refusal}
     * @param mayExpire whether the token is left to expire under a running task
     */
    record Login(String authPath, String role, Supplier<String> identity, boolean mayExpire) {}

    record Token(String value, @Nullable Lease lease) {
        static final Token NONE = new Token("", null);

        boolean isUsable() {
            return !value.isEmpty() && (lease == null || !lease.hasExpired());
        }

        @Override
        public String toString() {
            return "Token[hidden]";
        }
    }

    VaultTokenKeeper(VaultClient client, Login login, Consumer<String> events) {
        this.client = client;
        this.login = login;
        this.events = events;
    }

    Token token() {
        return token;
    }

    Instant due() {
        return login.mayExpire() && !token.value().isEmpty() ? Lease.NEVER : due;
    }

    void restore(Token saved) {
        token = saved;
    }

    /** Vault answers a dead token as it does a denied path, so only a renewal can tell them apart. */
    void doubt() {
        due = Instant.EPOCH;
    }

    /** Makes one attempt to have a token that lasts. A failure leaves the token as it is. */
    void refresh() throws InterruptedException {
        lock.lockInterruptibly();
        try {
            if (!renew()) {
                logIn();
            }
            Lease lease = token.lease();
            due = lease == null ? Lease.NEVER : lease.nextStep();
            failures = 0;
            lastProblem = "";
        } catch (VaultException e) {
            due = Lease.retryTime(failures++);
            String problem = (token.value().isEmpty()
                            ? "Waiting for a Vault token: "
                            : "Cannot renew or replace the Vault token yet, and will try again: ")
                    + e.reason();
            if (!problem.equals(lastProblem)) {
                events.accept(problem);
            }
            lastProblem = problem;
        } finally {
            lock.unlock();
        }
    }

    /** Also ends the leases of the token's secrets. A token that cannot be revoked expires by itself. */
    void revoke() {
        try {
            if (token.isUsable()) {
                client.put(token.value(), "auth/token/revoke-self", Json.object());
            }
        } catch (VaultException | InterruptedException _) {
            // Nothing waits for it.
        }
    }

    /** Returns whether the token is good for a while longer. */
    private boolean renew() throws VaultException, InterruptedException {
        Lease lease = token.lease();
        if (!token.isUsable() || (lease != null && !lease.renewable())) {
            return token.isUsable() && lease != null && !lease.isRunningOut();
        }
        try {
            if (lease == null || login.mayExpire()) {
                client.get(token.value(), VaultPath.parse("auth/token/lookup-self"));
                return true;
            }
            Lease renewed = lease.renewed(client.put(token.value(), "auth/token/renew-self", Json.object())
                    .path("auth"));
            token = new Token(token.value(), renewed);
            return !renewed.isRunningOut();
        } catch (VaultException e) {
            if (e.kind() == Kind.UNAVAILABLE) {
                throw e;
            }
            return false;
        }
    }

    private void logIn() throws VaultException, InterruptedException {
        String attempt = "the login at auth/%s as the role %s failed: "
                .formatted(login.authPath(), Problems.quote(login.role()));
        JsonNode auth;
        try {
            JsonNode request = Json.object()
                    .put("role", login.role())
                    .put("jwt", login.identity().get());
            auth = client.put("", "auth/" + login.authPath() + "/login", request)
                    .path("auth");
        } catch (Refusal e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw new VaultException(Kind.UNAVAILABLE, "no scheduler signs the task's identity now");
        } catch (VaultException e) {
            throw e.kind() == Kind.UNAVAILABLE
                    ? e
                    : new VaultException(
                            e.kind(), attempt + e.reason() + ". `steppe vault setup` shows what Vault needs");
        }
        String value = auth.path("client_token").asString("");
        if (value.isEmpty()) {
            throw new VaultException(Kind.INVALID, attempt + "Vault gave no token");
        }
        token = new Token(value, Lease.of(auth));
    }
}
