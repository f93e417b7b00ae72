package dev.steppe.scheduler.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportRequest;
import dev.steppe.model.protocol.migration.ImportResult;
import dev.steppe.model.protocol.migration.ImportResult.Outcome;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ImportObjectCommandTest {
    private final DryRunWriter writer = new DryRunWriter(ClusterState.NEW, InstantSource.system());

    private record Policies(String rules) implements ObjectImporter {
        @Override
        public ImportKind kind() {
            return ImportKind.ACL_POLICY;
        }

        @Override
        public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
            return state.aclPolicies().find(object.name());
        }

        @Override
        public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
            return tx -> tx.put(new AclPolicy(object.name(), "", rules, null, 0, 0));
        }
    }

    private ImportResult copy(String source, String rules, boolean force, Optional<String> owningRegion) {
        ImportedObject object = new ImportedObject(ImportKey.of(ImportKind.ACL_POLICY, "ops"), Json.object(), false);
        Policies importer = new Policies(rules);
        try {
            return writer.run(new ImportObjectCommand(
                    new ImportRequest(source, false, force, List.of(object)),
                    object,
                    importer,
                    importer.prepare(object, null, new Problems()),
                    owningRegion,
                    new StoredSecretCipher("a secret of the test")));
        } catch (ImportObjectCommand.NotWrittenException e) {
            return e.result;
        }
    }

    @Test
    void aSecondSourceReplacesWhatTheFirstBroughtOnlyByForce() {
        assertThat(copy("a", "1", false, Optional.empty()).outcome()).isEqualTo(Outcome.CREATED);
        assertThat(copy("b", "1", false, Optional.empty()).outcome()).isEqualTo(Outcome.UNCHANGED);
        assertThat(copy("b", "2", false, Optional.empty()))
                .isEqualTo(ImportResult.of(Outcome.KEPT, "Steppe has the one from a"));
        assertThat(copy("a", "3", false, Optional.empty()).outcome()).isEqualTo(Outcome.UPDATED);
        assertThat(copy("b", "2", true, Optional.empty()).outcome()).isEqualTo(Outcome.UPDATED);
    }

    @Test
    void aRegionWritesNothingThatItCopiesFromTheAuthoritativeOne() {
        assertThatThrownBy(() -> copy("a", "1", true, Optional.of("west"))).hasMessageContaining("copies it from west");
        writer.run(tx -> tx.put(new AclPolicy("ops", "", "1", null, 0, 0)));

        assertThat(copy("a", "1", false, Optional.of("west")).outcome()).isEqualTo(Outcome.UNCHANGED);
    }
}
