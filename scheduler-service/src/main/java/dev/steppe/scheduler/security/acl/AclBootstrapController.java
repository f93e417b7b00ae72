package dev.steppe.scheduler.security.acl;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.store.schema.acl.AclBootstrapRecord;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Creates the first management token. A second bootstrap needs a reset file in the leader's data directory. */
@RestController
final class AclBootstrapController {
    static final String UUID_PATTERN = "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";

    private static final String RESET_FILE = "acl-bootstrap-reset";

    private final StateCommandSubmitter commands;
    private final LockedDataDirectory directory;
    private final BootstrapTokenInstaller configuredToken;

    @JsonTypeName("BootstrapControllerRequest")
    record BootstrapRequest(String bootstrapSecret) {}

    AclBootstrapController(
            StateCommandSubmitter commands, LockedDataDirectory directory, BootstrapTokenInstaller configuredToken) {
        this.configuredToken = configuredToken;
        this.commands = commands;
        this.directory = directory;
    }

    @RequestMapping(
            path = "/v1/acl/bootstrap",
            method = {POST, PUT})
    AclTokenView bootstrap(@RequestBody BootstrapRequest request, ApiRequest query) throws IOException {
        String secret = request.bootstrapSecret().isEmpty() ? UUID.randomUUID().toString() : request.bootstrapSecret();
        if (!secret.matches(UUID_PATTERN)) {
            throw Refusal.invalid("invalid acl token: BootstrapSecret must be a UUID, such as from `uuidgen`");
        }
        configuredToken.install(commands);
        Path reset = directory.path().resolve(RESET_FILE);
        String resetIndex = Files.isRegularFile(reset)
                ? Files.readString(reset, StandardCharsets.ISO_8859_1).strip()
                : "";
        AclTokenView token = commands.run(
                tx -> AclTokenView.of(createBootstrapToken(tx, AclResolver.hash(secret), resetIndex), secret, tx));
        query.audit("target", token.accessorId());
        query.setWriteIndex(token.modifyIndex());
        return token;
    }

    static AclToken createBootstrapToken(Transaction tx, String secretHash, String resetIndex) {
        AclBootstrapRecord.in(tx)
                .filter(done -> !resetIndex.equals(Long.toString(done.index())))
                .ifPresent(done -> {
                    throw Refusal.invalid("ACL bootstrap already done (reset index: " + done.index() + ")");
                });
        tx.aclTokens().withSecretHash(secretHash).ifPresent(earlier -> ExpiredTokenCollector.remove(tx, earlier));
        tx.put(new AclBootstrapRecord(tx.index()));
        return tx.put(new AclToken(
                tx.newId(),
                secretHash,
                "Bootstrap Token",
                true,
                List.of(),
                List.of(),
                true,
                tx.now(),
                null,
                Duration.ZERO,
                0,
                0));
    }
}
