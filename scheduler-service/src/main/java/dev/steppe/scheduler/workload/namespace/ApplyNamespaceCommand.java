package dev.steppe.scheduler.workload.namespace;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.NameAndMetadataValidator;
import dev.steppe.scheduler.store.schema.config.Namespace;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;

/** Creates or replaces a namespace, and replies with the index. */
record ApplyNamespaceCommand(Namespace namespace) implements Command<Long> {
    ApplyNamespaceCommand {
        Problems problems = new Problems();
        problems.require(
                namespace.name().matches("[a-zA-Z0-9-]{1,128}"),
                "Name",
                "invalid name " + Problems.quote(namespace.name()) + ": use 1 to 128 letters, digits and dashes");
        NameAndMetadataValidator.check(namespace.description(), namespace.meta(), problems);

        problems.require(
                namespace.nodePoolConfiguration() == null,
                "NodePoolConfiguration",
                "is not supported; name the node pool in each job");
        problems.refuseIfAny("invalid namespace");
    }

    @Override
    public Long decide(Transaction tx) {
        if (!namespace.quota().isEmpty() && tx.quotas().rows().get(namespace.quota()) == null) {
            throw Refusal.invalid("invalid namespace: the quota %s does not exist; create it with \"quota apply\""
                    .formatted(Problems.quote(namespace.quota())));
        }
        return tx.put(namespace).modifyIndex();
    }
}
