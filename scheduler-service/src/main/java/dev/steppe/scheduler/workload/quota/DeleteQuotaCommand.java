package dev.steppe.scheduler.workload.quota;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.quota.Quota;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;

/** Deletes a quota that no namespace names, and replies with the index. */
record DeleteQuotaCommand(String name) implements Command<Long> {
    @Override
    public Long decide(Transaction tx) {
        Quota quota = tx.quotas().require(name);
        tx.quotas().namespacesOf(name).stream().findFirst().ifPresent(namespace -> {
            throw Refusal.invalid("quota %s is in use by namespace %s; detach it first: namespace apply -quota \"\" %s"
                    .formatted(Problems.quote(name), Problems.quote(namespace), namespace));
        });
        tx.delete(quota);
        return tx.index();
    }
}
