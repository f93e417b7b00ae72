package dev.steppe.scheduler.security.acl;

import static java.util.Objects.requireNonNullElse;
import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.NameAndMetadataValidator;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclNameValidator;
import dev.steppe.scheduler.store.schema.acl.AclRole;
import dev.steppe.scheduler.store.schema.acl.AclRoleTable;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes that manage ACL roles. */
@RestController
final class AclRoleController {
    private final StateCommandSubmitter commands;

    AclRoleController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/acl/roles")
    Stream<AclRole> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(AclRoleTable.TABLE));
        List<String> own = query.rights().token().map(AclToken::roleIds).orElse(List.of());
        return query.page(
                ResumableOrderedRows.byKey(state.rows(AclRoleTable.TABLE), query.prefix())
                        .where(role -> query.rights().isManagement() || own.contains(role.id())),
                role -> role);
    }

    @GetMapping("/v1/acl/role/{id}")
    AclRole read(@PathVariable String id, ApiRequest query) {
        return query.await(BlockingQueryWatchScope.of(AclRoleTable.TABLE, id))
                .aclRoles()
                .require(id);
    }

    @GetMapping("/v1/acl/role/name/{name}")
    AclRole readByName(@PathVariable String name, ApiRequest query) {
        return query.await(BlockingQueryWatchScope.of(AclRoleTable.TABLE))
                .aclRoles()
                .named(name)
                .orElseThrow(() -> Refusal.notFound("ACL role", name));
    }

    @RequestMapping(
            path = {"/v1/acl/role", "/v1/acl/role/{id}"},
            method = {POST, PUT})
    AclRole write(@PathVariable(required = false) @Nullable String id, @RequestBody AclRole body, ApiRequest query) {
        Problems problems = new Problems();
        problems.require(
                id == null || body.id().isEmpty() || id.equals(body.id()), "ID", "does not match the one in the URL");
        check(body, problems);
        AclRole role = commands.run(tx -> {
            String given = requireNonNullElse(id, body.id());
            return store(
                    tx,
                    body.withId(
                            given.isEmpty()
                                    ? tx.newId()
                                    : tx.aclRoles().require(given).id()));
        });
        query.audit("target", role.id());
        query.setWriteIndex(role.modifyIndex());
        return role;
    }

    static void check(AclRole body, Problems problems) {
        AclNameValidator.check(body.name(), problems.at("Name"));
        NameAndMetadataValidator.check(body.description(), Map.of(), problems);
        problems.require(!body.policies().isEmpty(), "Policies", "at least one policy should be specified");
        problems.require(
                body.policies().size() <= AclTokenRequest.MAX_LINKS,
                "Policies",
                "at most " + AclTokenRequest.MAX_LINKS + " policies");
        problems.refuseIfAny("invalid role");
    }

    @DeleteMapping("/v1/acl/role/{id}")
    void delete(@PathVariable String id, ApiRequest query) {
        query.setWriteIndex(commands.run(tx -> {
            tx.delete(tx.aclRoles().require(id));
            return tx.index();
        }));
    }

    static AclRole store(Transaction tx, AclRole role) {
        if (tx.aclRoles()
                .named(role.name())
                .filter(other -> !other.id().equals(role.id()))
                .isPresent()) {
            throw Refusal.invalid("role with name " + role.name() + " already exists");
        }
        for (AclRole.Link link : role.policies()) {
            if (tx.aclPolicies().find(link.name()).isEmpty()) {
                throw Refusal.invalid("cannot find policy " + Problems.quote(link.name()));
            }
        }
        return tx.put(role.withPolicies(role.policies().stream().distinct().toList()));
    }
}
