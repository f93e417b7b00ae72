package dev.steppe.scheduler.workload.namespace;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.JobStatus;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;

/** Deletes a namespace that is no longer in use, and replies with the index. An unknown namespace is not an error. */
record DeleteNamespaceCommand(String name) implements Command<Long> {
    @Override
    public Long decide(Transaction tx) {
        if (name.equals(JobKey.DEFAULT_NAMESPACE)) {
            throw Refusal.invalid("can not delete default namespace");
        }
        tx.jobs()
                .withPrefix(name, "")
                .filter(job -> job.status() != JobStatus.DEAD)
                .findFirst()
                .ifPresent(job -> {
                    throw Refusal.invalid("namespace %s has non-terminal jobs, such as %s; stop them first"
                            .formatted(
                                    Problems.quote(name),
                                    Problems.quote(job.key().id())));
                });
        if (tx.variables().namespaces().contains(name)) {
            throw Refusal.invalid("namespace " + Problems.quote(name) + " has variables; purge them first");
        }
        if (tx.volumes().withPrefix(name, "").findAny().isPresent()) {
            throw Refusal.invalid("namespace " + Problems.quote(name) + " has volumes; deregister them first");
        }
        tx.namespaces().find(name).ifPresent(tx::delete);
        return tx.namespaces().rows().index();
    }
}
