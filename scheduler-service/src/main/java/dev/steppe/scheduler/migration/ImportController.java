package dev.steppe.scheduler.migration;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.region.FederationSettings;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportRequest;
import dev.steppe.model.protocol.migration.ImportResult;
import dev.steppe.model.protocol.migration.ImportResult.Outcome;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.replication.replica.ReplicaSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.config.ImportReceipt;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.InstantSource;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes behind {@code steppe import}. Sending the same objects again changes nothing. */
@RestController
@RequestMapping("/v1/steppe/import")
final class ImportController {
    private static final int MAX_NAME_LENGTH = 2_048;

    private final Map<ImportKind, ObjectImporter> importers = new EnumMap<>(ImportKind.class);
    private final StateCommandSubmitter commands;
    private final StoredSecretCipher cipher;
    private final InstantSource clock;
    private final AclMode acl;
    private final Optional<String> authoritativeRegion;

    record ImportReceiptStub(String id, String source, long modifyIndex) {}

    ImportController(
            List<ObjectImporter> importers,
            StateCommandSubmitter commands,
            StoredSecretCipher cipher,
            InstantSource clock,
            AclMode acl,
            FederationSettings federation,
            ReplicaSettings replica) {
        importers.forEach(importer -> this.importers.put(importer.kind(), importer));
        this.commands = commands;
        this.cipher = cipher;
        this.clock = clock;
        this.acl = acl;
        this.authoritativeRegion =
                Optional.ofNullable(federation.authoritativeRegion()).filter(it -> !it.equals(replica.region()));
    }

    @GetMapping
    Stream<ImportReceiptStub> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(ImportReceipt.TABLE));
        return query.page(
                ResumableOrderedRows.byKey(state.rows(ImportReceipt.TABLE), query.prefix()),
                it -> new ImportReceiptStub(it.id(), it.source(), it.modifyIndex()));
    }

    /** Answers with a result for each object. All are queued before the first is awaited, so they share flushes. */
    @RequestMapping(method = {POST, PUT})
    List<ImportResult> write(@RequestBody ImportRequest request, ApiRequest query) {
        check(request, query.state());
        StateCommandSubmitter writer = request.dryRun() ? new DryRunWriter(query.state(), clock) : commands;
        query.audit("target", request.source());
        List<CompletableFuture<ImportResult>> pending = request.objects().stream()
                .map(object -> submit(request, object, writer, query))
                .toList();
        List<ImportResult> results =
                pending.stream().map(ImportController::await).toList();
        query.setWriteIndex(query.state().index());
        return results;
    }

    private static void check(ImportRequest request, ClusterState state) {
        if (state.featureVersion() < FeatureVersions.since(ImportReceipt.class)) {
            throw new Refusal(
                    ErrorCode.UPGRADE_REQUIRED, "an import needs feature version 2; finish the upgrade first");
        }
        Problems problems = new Problems();
        problems.requireRange("Source's length", request.source().length(), 1, MAX_NAME_LENGTH);
        problems.require(
                request.objects().size() <= ImportRequest.MAX_OBJECTS,
                "Objects",
                "at most " + ImportRequest.MAX_OBJECTS + " in one request");
        problems.each("Objects", request.objects(), (object, here) -> {
            here.require(object.key() != null && object.key().kind() != null, "Key", "needs a Kind");
            here.require(object.body() != null && object.body().isObject(), "Body", "must be an object");
        });
        problems.refuseIfAny("invalid import");
    }

    private CompletableFuture<ImportResult> submit(
            ImportRequest request, ImportedObject object, StateCommandSubmitter writer, ApiRequest query) {
        ImportKind kind = object.key().kind();
        ObjectImporter importer = importers.get(kind);
        Problems problems = new Problems();
        try {
            if (importer == null) {
                throw Refusal.invalid("Steppe does not import this kind");
            } else if (kind.needsAcls() && !acl.on()) {
                throw Refusal.invalid("ACLs are off in Steppe; start it with --acl");
            } else if (object.key().id().length() > MAX_NAME_LENGTH) {
                throw Refusal.invalid("its name is longer than " + MAX_NAME_LENGTH + " characters");
            }
            Command<?> write = importer.prepare(object, query, problems);
            Optional<String> owner = authoritativeRegion.filter(_ -> isReplicated(object));
            return writer.submit(new ImportObjectCommand(request, object, importer, write, owner, cipher))
                    .thenApply(written -> new ImportResult(written.outcome(), "", problems.warnings()));
        } catch (Refusal refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    private static boolean isReplicated(ImportedObject object) {
        return switch (object.key().kind()) {
            case QUOTA, NAMESPACE, ACL_POLICY, ACL_ROLE, AUTH_METHOD, BINDING_RULE -> true;
            case ACL_TOKEN -> object.body().path("Global").asBoolean(false);
            default -> false;
        };
    }

    /** A fault of the cluster's fails the whole request, which can be sent again. */
    private static ImportResult await(CompletableFuture<ImportResult> reply) {
        try {
            return StateCommandSubmitter.await(reply);
        } catch (ImportObjectCommand.NotWrittenException e) {
            return e.result;
        } catch (Refusal refusal) {
            return switch (refusal.kind()) {
                case OVERLOADED, OUTCOME_UNKNOWN, UNAVAILABLE -> throw refusal;
                default -> ImportResult.of(Outcome.REFUSED, refusal.getMessage());
            };
        }
    }
}
