package dev.steppe.agent.hooks.vault;

import dev.steppe.agent.hooks.vault.TaskSecrets.Action;
import dev.steppe.agent.hooks.vault.TaskSecrets.Reading;
import dev.steppe.agent.hooks.vault.TaskSecrets.Request;
import dev.steppe.agent.hooks.vault.VaultException.Kind;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One task's secrets. A lease is renewed, and its secret is read again before it ends; a read without a lease is polled. While
 * Vault is away, what was read stands.
 *
 * <p>The task's template thread adds and drops entries. Its Vault thread refreshes those that are there.
 */
final class VaultSecretCache {
    private static final int MAX_SECRETS = 1_000;

    private final VaultSecretFetcher fetcher;
    private final VaultTokenKeeper tokens;
    private final Duration pollInterval;
    private final Consumer<String> events;
    private final Map<Request, Entry> entries = new ConcurrentHashMap<>();
    private String lastOutage = "";

    /** @param token the token that the lease belongs to, and ends with */
    private record Entry(Reading reading, @Nullable Lease lease, String token, Instant due, int failures) {
        Entry retried() {
            return new Entry(reading, lease, token, Lease.retryTime(failures), failures + 1);
        }
    }

    /** A secret that Vault made, and would not give again. */
    record Issued(Request request, JsonNode reply, @Nullable Lease lease, String token) {
        @Override
        public String toString() {
            return "Issued[hidden]";
        }
    }

    VaultSecretCache(VaultClient client, VaultTokenKeeper tokens, Duration pollInterval, Consumer<String> events) {
        this.fetcher = new VaultSecretFetcher(client);
        this.tokens = tokens;
        this.pollInterval = pollInterval;
        this.events = events;
    }

    Optional<Reading> find(Request request) {
        return Optional.ofNullable(entries.get(request)).map(Entry::reading);
    }

    Reading add(Request request) throws InterruptedException {
        if (entries.size() >= MAX_SECRETS) {
            throw new TemplateException("a task can read at most " + MAX_SECRETS + " secrets");
        }
        Entry entry;
        try {
            entry = fetch(request);
        } catch (VaultException e) {
            entry = missing(e, 0);
        }
        entries.put(request, entry);
        return entry.reading();
    }

    void retainOnly(Set<Request> needed) {
        entries.keySet().retainAll(needed);
    }

    Instant due() {
        return entries.values().stream()
                .map(this::dueOf)
                .min(Comparator.naturalOrder())
                .orElse(Lease.NEVER);
    }

    /** Refreshes only the most overdue entry, so that a slow Vault cannot hold up the token's renewal for long. */
    void refreshOne() throws InterruptedException {
        Map.Entry<Request, Entry> next = entries.entrySet().stream()
                .min(Comparator.comparing(entry -> dueOf(entry.getValue())))
                .filter(entry -> !dueOf(entry.getValue()).isAfter(Instant.now()))
                .orElse(null);
        if (next != null) {
            Entry old = next.getValue();
            entries.replace(next.getKey(), old, refreshed(next.getKey(), old));
        }
    }

    List<Issued> issued() {
        return entries.entrySet().stream()
                .filter(it ->
                        it.getKey().action() == Action.WRITE || it.getValue().lease() != null)
                .<Issued>mapMulti((it, found) -> {
                    Entry entry = it.getValue();
                    JsonNode reply = entry.reading().reply();
                    if (reply != null) {
                        found.accept(new Issued(it.getKey(), reply, entry.lease(), entry.token()));
                    }
                })
                .toList();
    }

    void restore(Issued saved) {
        Lease lease = saved.lease();
        Instant due = lease == null ? Lease.NEVER : lease.renewable() ? Instant.EPOCH : lease.nextStep();
        entries.put(saved.request(), new Entry(readingOf(saved.reply()), lease, saved.token(), due, 0));
    }

    private Instant dueOf(Entry entry) {
        return entry.failures() == 0 && hasOutlivedItsToken(entry) ? Instant.EPOCH : entry.due();
    }

    private boolean hasOutlivedItsToken(Entry entry) {
        return !entry.token().isEmpty() && !entry.token().equals(tokens.token().value());
    }

    private Entry refreshed(Request request, Entry old) throws InterruptedException {
        try {
            Optional<Entry> renewed = renew(old);
            Entry fresh = renewed.isPresent() ? renewed.get() : fetch(request);
            lastOutage = "";
            return fresh;
        } catch (VaultException e) {
            if (e.kind() == Kind.DENIED) {
                tokens.doubt();
            }
            if (e.kind() != Kind.UNAVAILABLE || old.reading().reply() == null) {
                return missing(e, old.failures());
            }
            if (lastOutage.isEmpty()) {
                events.accept("The task keeps the secrets that it has: " + e.reason());
            }
            lastOutage = e.reason();
            return old.retried();
        }
    }

    /** Empty if the secret has to be read again. */
    private Optional<Entry> renew(Entry entry) throws VaultException, InterruptedException {
        Lease lease = entry.lease();
        JsonNode reply = entry.reading().reply();
        if (reply == null || lease == null || !lease.renewable() || lease.hasExpired() || hasOutlivedItsToken(entry)) {
            return Optional.empty();
        }
        try {
            return Optional.of(lease.renewed(fetcher.renew(entry.token(), reply, lease)))
                    .filter(renewed -> !renewed.isRunningOut())
                    .map(renewed -> new Entry(entry.reading(), renewed, entry.token(), renewed.nextStep(), 0));
        } catch (VaultException e) {
            if (e.kind() == Kind.UNAVAILABLE) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private Entry fetch(Request request) throws VaultException, InterruptedException {
        String token = tokens.token().value();
        if (token.isEmpty()) {
            throw new VaultException(Kind.UNAVAILABLE, "the task has no Vault token yet");
        }
        JsonNode reply = fetcher.fetch(token, request);
        JsonNode data = reply.path("data");
        // Version 1 of the key-value store reports a duration too, but has no lease.
        boolean leased = !reply.path("lease_id").asString("").isEmpty()
                || reply.path("auth").isObject();
        Lease lease = null;
        if (leased) {
            lease = Lease.of(reply.path("auth").isObject() ? reply.path("auth") : reply);
        } else if (request.action() == Action.WRITE && data.path("expiration").isNumber()) {
            lease = Lease.until(data.path("expiration").asLong(0));
        }
        Instant due = lease != null
                ? lease.nextStep()
                : leased || request.action() == Action.WRITE ? Lease.NEVER : nextPoll(data);
        return new Entry(readingOf(reply), lease, leased ? token : "", due, 0);
    }

    /** A database's static role says how long it is until its password is rotated. */
    private Instant nextPoll(JsonNode data) {
        long millis = pollInterval.toMillis();
        millis -= ThreadLocalRandom.current().nextLong(millis / 4);
        if (data.has("rotation_period") && data.path("ttl").isNumber()) {
            millis = Math.min(millis, 1_000 * (1L + Math.max(0, data.path("ttl").asInt(0))));
        }
        return Instant.now().plusMillis(millis);
    }

    private static Reading readingOf(JsonNode reply) {
        List<JsonNode> content = List.of(reply.path("data"), reply.path("lease_id"), reply.path("auth"));
        return new Reading(reply, "", DigestUtils.sha256Hex(Json.bytes(content)));
    }

    private static Entry missing(VaultException cause, int failures) {
        return new Entry(new Reading(null, cause.reason(), cause.reason()), null, "", Instant.EPOCH, failures)
                .retried();
    }
}
