package dev.steppe.scheduler.discovery.kv;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.kv.KeyValueTable.StoredKey;
import dev.steppe.scheduler.store.schema.kv.LockDelay;
import dev.steppe.scheduler.store.schema.kv.LockSession;
import dev.steppe.scheduler.store.state.Transaction;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One step of a transaction on the key-value store. A write to {@code /v1/kv} is a transaction of one step.
 *
 * @param value in base64
 * @param flags unsigned
 */
record KeyOperation(Verb verb, String key, String value, long flags, long index, String session) {
    enum Verb {
        SET,
        CAS,
        LOCK,
        UNLOCK,
        DELETE,
        DELETE_CAS,
        DELETE_TREE,
        GET,
        GET_TREE,
        CHECK_INDEX,
        CHECK_SESSION,
        CHECK_NOT_EXISTS;

        String wireName() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** The step's condition does not hold. */
    static final class FailedException extends RuntimeException {
        private static final long serialVersionUID = 1;

        /** Whether trying again is pointless, so that a plain "false" would mislead. */
        final boolean lasting;

        FailedException(String message, boolean lasting) {
            super(message, null, false, false);
            this.lasting = lasting;
        }
    }

    KeyOperation {
        if (key.isEmpty() && verb != Verb.GET_TREE && verb != Verb.DELETE_TREE) {
            throw Refusal.invalid("Missing key name; add ?recurse to mean every key");
        }
        if (key.length() > KeyValuePair.MAX_KEY_LENGTH) {
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE, "a key can have at most " + KeyValuePair.MAX_KEY_LENGTH + " characters");
        }
        boolean creates = verb == Verb.SET || verb == Verb.CAS || verb == Verb.LOCK;
        if (creates && !KeyValuePair.isValidKey(key)) {
            throw Refusal.invalid("no URL could name the key " + Problems.quote(key)
                    + ": it cannot start with a slash, or hold //, a NUL, or . or .. between slashes");
        }
    }

    static String encode(byte[] value) {
        if (value.length > KeyValuePair.MAX_VALUE_BYTES) {
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE,
                    "Value exceeds %d byte limit; keep larger files as artifacts"
                            .formatted(KeyValuePair.MAX_VALUE_BYTES));
        }
        return Base64.getEncoder().encodeToString(value);
    }

    /** Reads flags or an index. Empty text is 0. */
    static long unsigned(String name, String text) {
        try {
            return text.isEmpty() ? 0 : Long.parseUnsignedLong(text);
        } catch (NumberFormatException _) {
            throw Refusal.invalid(name + " must be a whole number from 0 to 2^64-1, but is " + Problems.quote(text));
        }
    }

    void authorize(CallerPermissions rights) {
        switch (verb) {
            case SET, CAS, LOCK, UNLOCK, DELETE, DELETE_CAS -> rights.require(AclCapability.WRITE_KEY, key);
            case GET, CHECK_INDEX, CHECK_SESSION, CHECK_NOT_EXISTS -> rights.require(AclCapability.READ_KEY, key);
            case GET_TREE -> rights.requireAnywhere(AclCapability.READ_KEY);
            case DELETE_TREE -> {
                if (!rights.hasEverywhereUnder(AclCapability.WRITE_KEY, key)) {
                    throw CallerPermissions.denied("key:write on every key that starts with " + Problems.quote(key));
                }
            }
        }
    }

    /** Returns the keys that the step shows. They are read only as the stream is, which can be off the writer's thread. */
    Stream<KeyValuePair> apply(Transaction tx) {
        Optional<StoredKey> current = tx.keys().find(key);
        String holder = current.map(StoredKey::session).orElse("");
        long modified = current.map(StoredKey::modifyIndex).orElse(0L);
        return switch (verb) {
            case SET -> write(tx, current, holder);
            case CAS -> {
                require(modified == index, "is not at index " + index);
                yield write(tx, current, holder);
            }
            case LOCK -> {
                if (tx.rows(LockSession.TABLE).get(session) == null) {
                    throw new FailedException(
                            "invalid session " + Problems.quote(session) + ": it has ended; create another", true);
                }
                require(holder.isEmpty() || holder.equals(session), "is locked by another session");
                LockDelay delay = tx.rows(LockDelay.TABLE).get(key);
                require(delay == null || !tx.now().isBefore(delay.until()), "is in the lock delay of its last holder");
                yield write(tx, current, session);
            }
            case UNLOCK -> {
                require(!holder.isEmpty() && holder.equals(session), "is not locked by this session");
                yield write(tx, current, "");
            }
            case DELETE, DELETE_CAS -> {
                require(verb == Verb.DELETE || current.isEmpty() || modified == index, "is not at index " + index);
                current.ifPresent(tx::delete);
                yield Stream.empty();
            }
            case DELETE_TREE -> {
                tx.keys().withPrefix(key).forEach(tx::delete);
                yield Stream.empty();
            }
            case GET -> {
                require(current.isPresent(), "does not exist");
                yield current.stream().map(StoredKey::pair);
            }
            case GET_TREE -> tx.keys().withPrefix(key).map(StoredKey::pair);
            case CHECK_INDEX -> {
                require(current.isPresent() && modified == index, "is not at index " + index);
                yield current.stream().map(row -> row.pair().withoutValue());
            }
            case CHECK_SESSION -> {
                require(current.isPresent() && holder.equals(session), "is not locked by this session");
                yield current.stream().map(row -> row.pair().withoutValue());
            }
            case CHECK_NOT_EXISTS -> {
                require(current.isEmpty(), "exists");
                yield Stream.empty();
            }
        };
    }

    /** A write that changes nothing keeps the key's index, so that it wakes no watcher. */
    private Stream<KeyValuePair> write(Transaction tx, Optional<StoredKey> current, String holder) {
        StoredKey before = current.orElse(new StoredKey(key, "", 0, "", 0, 0, 0));
        long lockIndex = before.lockIndex() + (before.session().isEmpty() && !holder.isEmpty() ? 1 : 0);
        StoredKey after =
                new StoredKey(key, value, flags, holder, lockIndex, before.createIndex(), before.modifyIndex());
        return Stream.of((current.isPresent() && after.equals(before) ? before : tx.put(after))
                .pair()
                .withoutValue());
    }

    private void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new FailedException("key " + Problems.quote(key) + " " + otherwise, false);
        }
    }
}
