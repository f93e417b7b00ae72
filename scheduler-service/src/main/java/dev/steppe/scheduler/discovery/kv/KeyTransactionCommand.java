package dev.steppe.scheduler.discovery.kv;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Applies every step, each seeing those before it, and returns the keys that they show; or else applies none. */
record KeyTransactionCommand(List<KeyOperation> steps) implements Command<List<Stream<KeyValuePair>>> {
    static final int MAX_STEPS = 64;
    static final long MAX_STORE_BYTES = 256L * 1024 * 1024;

    record StepError(int opIndex, String what, @JsonIgnore boolean lasting) {}

    /** The conditions of some steps did not hold. */
    static final class RolledBackException extends RuntimeException {
        private static final long serialVersionUID = 1;

        final transient List<StepError> errors;

        RolledBackException(List<StepError> errors) {
            super(null, null, false, false);
            this.errors = errors;
        }
    }

    @Override
    public List<Stream<KeyValuePair>> decide(Transaction tx) {
        long bytesBefore = tx.keys().bytes();
        List<Stream<KeyValuePair>> shown = new ArrayList<>();
        List<StepError> errors = new ArrayList<>();
        for (int step = 0; step < steps.size(); step++) {
            try {
                shown.add(steps.get(step).apply(tx));
            } catch (KeyOperation.FailedException e) {
                errors.add(new StepError(step, String.valueOf(e.getMessage()), e.lasting));
            }
        }
        if (!errors.isEmpty()) {
            throw new RolledBackException(errors);
        }
        if (tx.keys().bytes() > Math.max(bytesBefore, MAX_STORE_BYTES)) {
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE,
                    "the key-value store is full: it holds at most %d MiB; delete some keys"
                            .formatted(MAX_STORE_BYTES >> 20));
        }
        return shown;
    }

    @Override
    public boolean sheddable() {
        return true;
    }
}
