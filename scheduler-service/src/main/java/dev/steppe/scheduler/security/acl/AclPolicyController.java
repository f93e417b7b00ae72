package dev.steppe.scheduler.security.acl;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.ErrorCode;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.NameAndMetadataValidator;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.rights.AclNameValidator;
import dev.steppe.scheduler.api.rights.AclPolicyRules;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.schema.acl.AclPolicy;
import dev.steppe.scheduler.store.schema.acl.AclPolicyTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes that manage ACL policies. */
@RestController
final class AclPolicyController {
    private static final int MAX_RULES_LENGTH = 256 * 1024;

    private final StateCommandSubmitter commands;

    @JsonTypeName("AclPolicyControllerStub")
    record AclPolicyListStub(
            String name, String description, AclPolicy.@Nullable Workload jobAcl, long createIndex, long modifyIndex) {}

    AclPolicyController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/acl/policies")
    Stream<AclPolicyListStub> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(AclPolicyTable.TABLE));
        CallerPermissions rights = query.rights();
        return query.page(
                ResumableOrderedRows.byKey(state.rows(AclPolicyTable.TABLE), query.prefix())
                        .where(it -> rights.isManagement() || rights.policies().contains(it.name())),
                it -> new AclPolicyListStub(
                        it.name(), it.description(), it.jobAcl(), it.createIndex(), it.modifyIndex()));
    }

    @GetMapping("/v1/acl/policy/{name}")
    AclPolicyView read(@PathVariable String name, ApiRequest query) {
        AclPolicy policy = query.await(BlockingQueryWatchScope.of(AclPolicyTable.TABLE, name))
                .aclPolicies()
                .find(name)
                .orElseThrow(() -> Refusal.notFound("ACL policy", name));
        return AclPolicyView.of(policy);
    }

    @RequestMapping(
            path = "/v1/acl/policy/{name}",
            method = {POST, PUT})
    void apply(@PathVariable String name, @RequestBody AclPolicy body, ApiRequest query) {
        AclPolicy policy = checked(name, body);
        AclPolicyRules rules = AclPolicyRules.parse(policy.rules());
        rules.refuseUnmatchablePaths();
        query.setWriteIndex(commands.run(tx -> {
                    if (rules.usesConsulRules() && tx.featureVersion() < 2) {
                        throw new Refusal(
                                ErrorCode.UPGRADE_REQUIRED,
                                "rules about keys, services and sessions need feature version 2; finish the upgrade first");
                    }
                    if (rules.isEmpty()) {
                        refuseToEmpty(tx, name);
                    }
                    return tx.put(policy);
                })
                .modifyIndex());
    }

    /** Checks all but what the rules say. */
    static AclPolicy checked(String name, AclPolicy body) {
        Problems problems = new Problems();
        AclPolicy policy = body.withName(NameAndMetadataValidator.resolveName(name, body.name()))
                .withJobAcl(binding(body.jobAcl(), problems.at("JobACL")));
        AclNameValidator.check(name, problems.at("Name"));
        NameAndMetadataValidator.check(policy.description(), Map.of(), problems);
        problems.require(
                policy.rules().length() <= MAX_RULES_LENGTH,
                "Rules",
                "is longer than " + MAX_RULES_LENGTH + " characters");
        problems.refuseIfAny("invalid policy");
        return policy;
    }

    @DeleteMapping("/v1/acl/policy/{name}")
    void delete(@PathVariable String name, ApiRequest query) {
        query.setWriteIndex(commands.run(tx -> tx.aclPolicies()
                .find(name)
                .map(policy -> {
                    tx.delete(policy);
                    return tx.index();
                })
                .orElse(tx.index() - 1)));
    }

    /** An empty file is far more often a slip, such as a failed download, than a wish to take every right away. */
    private static void refuseToEmpty(StateTableReadAccess state, String name) {
        if (state.aclPolicies()
                .find(name)
                .filter(old -> !AclPolicyRules.parse(old.rules()).isEmpty())
                .isPresent()) {
            throw Refusal.invalid("the new rules are empty, and would replace those of policy " + Problems.quote(name)
                    + "; check the file, or delete the policy to take its rights away");
        }
    }

    /** Validates a policy's workload binding. Clients send an empty binding to mean none. */
    private static AclPolicy.@Nullable Workload binding(AclPolicy.@Nullable Workload requested, Problems here) {
        if (requested == null) {
            return null;
        }
        here.require(
                requested.jobId().isEmpty() || !requested.namespace().isEmpty(),
                "Namespace",
                "namespace must be set to set job ID");
        here.require(
                requested.group().isEmpty() || !requested.jobId().isEmpty(),
                "JobID",
                "job ID must be set to set group");
        here.require(
                requested.task().isEmpty() || !requested.group().isEmpty(), "Group", "group must be set to set task");
        if (Stream.of(requested.namespace(), requested.jobId(), requested.group(), requested.task())
                .anyMatch(it -> it.length() > Limits.NAME_LENGTH)) {
            here.error("a name is longer than " + Limits.NAME_LENGTH + " characters");
        }
        return requested.jobId().isEmpty() ? null : requested;
    }
}
