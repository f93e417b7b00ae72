package dev.steppe.scheduler.migration;

import dev.steppe.kit.trust.Secrets;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.migration.ImportRequest;
import dev.steppe.model.protocol.migration.ImportResult;
import dev.steppe.model.protocol.migration.ImportResult.Outcome;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.config.ImportReceipt;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes one object with its receipt, in one transaction, so that an import can be cut off anywhere. It runs the object's
 * own command and compares the object before and after. If the write must not stand, it throws {@link NotWrittenException}.
 *
 * @param owningRegion the region that this one copies the object from, if any
 */
record ImportObjectCommand(
        ImportRequest request,
        ImportedObject object,
        ObjectImporter importer,
        Command<?> write,
        Optional<String> owningRegion,
        StoredSecretCipher cipher)
        implements Command<ImportResult> {
    private static final int MAX_RECEIPTS = 1_000_000;
    private static final List<String> STAMPS = List.of("CreateIndex", "ModifyIndex", "CreateTime", "ModifyTime");
    private static final ObjectWriter SORTED = Json.MAPPER.writer().with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);

    static final class NotWrittenException extends RuntimeException {
        private static final long serialVersionUID = 1;

        final transient ImportResult result;

        NotWrittenException(Outcome outcome, String reason) {
            super(null, null, false, false);
            this.result = ImportResult.of(outcome, reason);
        }
    }

    @Override
    public ImportResult decide(Transaction tx) {
        Optional<ImportReceipt> receipt = ImportReceipt.of(tx, object.key());
        String before = digest(tx);
        Optional<String> objection =
                request.force() || importer.isBuiltIn(tx, object) ? Optional.empty() : objection(before, receipt);
        if (before.isEmpty() && objection.isPresent()) {
            throw new NotWrittenException(Outcome.KEPT, objection.get());
        }
        Object _ = write.decide(tx);
        String after = digest(tx);
        if (after.isEmpty()) {
            throw Refusal.invalid("its body names another object than its key");
        } else if (after.equals(before)) {
            throw new NotWrittenException(Outcome.UNCHANGED, "");
        } else if (owningRegion.isPresent()) {
            throw Refusal.conflict("this region copies it from " + owningRegion.get() + "; import it there");
        } else if (objection.isPresent()) {
            throw new NotWrittenException(Outcome.KEPT, objection.get());
        } else if (receipt.isEmpty() && tx.rows(ImportReceipt.TABLE).all().size() >= MAX_RECEIPTS) {
            throw Refusal.invalid("a region can import at most " + MAX_RECEIPTS + " objects");
        }
        String id = object.key().id();
        tx.put(new ImportReceipt(id, request.source(), cipher.sealText(id, after), object.finished(), 0));
        return ImportResult.of(before.isEmpty() ? Outcome.CREATED : Outcome.UPDATED, "");
    }

    /** Why the object that is here, or its absence, is not this import's to change. */
    private Optional<String> objection(String digest, Optional<ImportReceipt> found) {
        if (found.isEmpty()) {
            return Optional.of("Steppe has another of that name").filter(_ -> !digest.isEmpty());
        }
        ImportReceipt receipt = found.get();
        if (digest.isEmpty()) {
            return Optional.of("it was deleted on Steppe after an import");
        } else if (!cipher.openText(receipt.id(), receipt.digest()).equals(Optional.of(digest))) {
            return Optional.of("it was changed on Steppe after an import");
        }
        return Optional.of("Steppe has the one from " + receipt.source())
                .filter(_ -> !receipt.source().equals(request.source()));
    }

    /** Empty if there is no such object. */
    private String digest(Transaction tx) {
        return importer.find(tx, object)
                .map(found -> Json.MAPPER.<ObjectNode>valueToTree(found).remove(STAMPS))
                .map(content -> Secrets.derive(SORTED.writeValueAsString(content), "steppe import"))
                .orElse("");
    }
}
