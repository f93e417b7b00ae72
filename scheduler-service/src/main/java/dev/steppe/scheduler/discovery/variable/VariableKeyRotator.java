package dev.steppe.scheduler.discovery.variable;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateCommit;
import dev.steppe.scheduler.store.watcher.LeaderWatcher;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Gatherers;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Re-encrypts variables with the active key, so that an old secret can be retired. */
@Component
final class VariableKeyRotator implements LeaderWatcher {
    private static final Logger log = LoggerFactory.getLogger(VariableKeyRotator.class);
    private static final int BATCH = 100;

    private final VariableKeyring keyring;

    VariableKeyRotator(VariableKeyring keyring) {
        this.keyring = keyring;
    }

    @Override
    public void begin(ClusterState state, Instant now) {
        for (String keyId : state.variables().keyIds()) {
            if (!keyring.has(keyId)) {
                log.warn(
                        "{} variables cannot be read without key {}; add its secret to STEPPE_VARIABLE_OTHER_KEYS",
                        state.variables().sealedWith(keyId).size(),
                        keyId);
            }
        }
    }

    /** A leader writes only with its own key, so there is work only when a term begins. */
    @Override
    public boolean wants(StateCommit commit) {
        return false;
    }

    @Override
    public Instant act(ClusterState state, Instant now, StateCommandSubmitter commands) {
        for (String keyId : state.variables().keyIds()) {
            if (keyring.has(keyId) && !keyId.equals(keyring.activeId())) {
                Collection<VariableTable.EncryptedVariable> rows =
                        state.variables().sealedWith(keyId);
                rows.stream().gather(Gatherers.windowFixed(BATCH)).forEach(batch -> reseal(batch, commands));
                log.info("Moved {} variables from key {} to key {}", rows.size(), keyId, keyring.activeId());
            }
        }
        return NEVER;
    }

    private void reseal(List<VariableTable.EncryptedVariable> batch, StateCommandSubmitter commands) {
        Map<VariableTable.EncryptedVariable, VariableTable.EncryptedVariable> resealed = new LinkedHashMap<>();
        for (VariableTable.EncryptedVariable row : batch) {
            try {
                String ciphertext = keyring.seal(
                        row.namespace(), row.path(), keyring.open(row).items());
                resealed.put(
                        row,
                        new VariableTable.EncryptedVariable(
                                row.namespace(),
                                row.path(),
                                keyring.activeId(),
                                ciphertext,
                                row.createIndex(),
                                row.modifyIndex(),
                                row.createTime(),
                                row.modifyTime()));
            } catch (Refusal e) {
                log.warn(e.getMessage());
            }
        }
        commands.run(tx -> {
            resealed.forEach((original, reencrypted) -> tx.variables()
                    .find(original.namespace(), original.path())
                    .filter(original::equals)
                    .ifPresent(_ -> tx.put(reencrypted)));
            return resealed.size();
        });
    }
}
