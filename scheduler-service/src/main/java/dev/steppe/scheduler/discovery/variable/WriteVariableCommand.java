package dev.steppe.scheduler.discovery.variable;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.schema.quota.QuotaCharge;
import dev.steppe.scheduler.store.schema.quota.QuotaLedger;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Puts a variable or, with no {@code content}, deletes it. With {@code expectedIndex}, it is a check-and-set. */
record WriteVariableCommand(
        String namespace,
        String path,
        OptionalLong expectedIndex,
        @Nullable Content content,
        String region) implements Command<WriteVariableCommand.WriteResult> {

    record Content(String keyId, String ciphertext) {}

    /** {@code row} is the variable after the command, which on a conflict is unchanged. */
    record WriteResult(boolean conflict, Optional<VariableTable.EncryptedVariable> row, long index) {}

    @Override
    public WriteResult decide(Transaction tx) {
        Optional<VariableTable.EncryptedVariable> current = tx.variables().find(namespace, path);
        long currentIndex =
                current.map(VariableTable.EncryptedVariable::modifyIndex).orElse(0L);
        if (expectedIndex.orElse(currentIndex) != currentIndex) {
            return new WriteResult(true, current, tx.index() - 1);
        }
        if (content == null) {
            current.ifPresent(tx::delete);
            return new WriteResult(false, Optional.empty(), current.isPresent() ? tx.index() : tx.index() - 1);
        }
        tx.namespaces().require(namespace);
        VariableTable.EncryptedVariable row = tx.put(new VariableTable.EncryptedVariable(
                namespace,
                path,
                content.keyId(),
                content.ciphertext(),
                current.map(VariableTable.EncryptedVariable::createIndex).orElse(tx.index()),
                tx.index(),
                current.map(VariableTable.EncryptedVariable::createTime).orElse(tx.now()),
                tx.now()));
        requireWithinQuota(tx, QuotaCharge.of(row).minus(QuotaCharge.of(current.orElse(null))));
        return new WriteResult(false, Optional.of(row), tx.index());
    }

    private void requireWithinQuota(Transaction tx, QuotaCharge growth) {
        QuotaLedger quota = tx.quotas().ledgerOf(namespace, region);
        if (quota != null) {
            quota.shortfalls(growth).forEach(it -> {
                throw new Refusal(
                        ErrorCode.QUOTA_EXCEEDED,
                        "quota exceeded: the variables under quota %s would take %d bytes, and its limit is %d; purge some, or raise its variables_limit"
                                .formatted(Problems.quote(quota.quota()), it.needed(), it.limit()));
            });
        }
    }

    @Override
    public boolean sheddable() {
        return true;
    }
}
