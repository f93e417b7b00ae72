package dev.steppe.cli.migration.importer;

import static dev.steppe.cli.migration.importer.SourceObject.text;
import static dev.steppe.cli.migration.importer.SourceObject.withoutStamps;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.migration.source.NomadSource;
import dev.steppe.cli.migration.source.NomadSourceOptions;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.VaultPath;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Copies Nomad's policies, roles, auth methods, binding rules and tokens. */
record NomadAclImport(NomadImport from, boolean withVault) {
    /** What the source's token is worth. */
    enum Access {
        ACLS_OFF,
        MANAGEMENT,
        LIMITED
    }

    /** The first request to Nomad, so it is not patient: a wrong address or token fails at once. */
    static Access access(NomadSource nomad) {
        try {
            JsonNode self = nomad.client().get(ApiPath.of("acl/token/self"));
            return text(self, "AccessorID").equals("acls-disabled")
                    ? Access.ACLS_OFF
                    : text(self, "Type").equals("management") ? Access.MANAGEMENT : Access.LIMITED;
        } catch (ApiRequestException error) {
            if (error.status() == 400) {
                return Access.ACLS_OFF;
            } else if (!error.wasAnswered()) {
                throw error;
            }
            throw new CommandFailedException("Nomad at %s did not take the token (%s); put a management token in %s"
                    .formatted(nomad.client(), error.getMessage(), NomadSourceOptions.TOKEN_VARIABLE));
        }
    }

    void copy() {
        List<JsonNode> policies = from.list("ACL policies", ApiPath.of("acl/policies"));
        Set<String> names = policies.stream().map(it -> text(it, "Name")).collect(Collectors.toSet());
        from.copyEach("ACL policies", policies, it -> SourceObject.of(policy(text(it, "Name")), () -> policyBody(it)));
        if (names.contains("anonymous")) {
            from.run().report.note(policy("anonymous"), "as on Nomad, callers without a token get its rights");
        }
        List<JsonNode> roles = from.listIfKnown("ACL roles", ApiPath.of("acl/roles"));
        from.copyEach("ACL roles", roles, it -> new SourceObject(role(text(it, "Name")), () -> roleContent(it, names)));
        from.copyEach(
                "Auth methods",
                from.listIfKnown("auth methods", ApiPath.of("acl/auth-methods")),
                it -> SourceObject.of(
                        ImportKey.of(ImportKind.AUTH_METHOD, text(it, "Name")),
                        () -> withoutStamps(get("acl/auth-method/{}", it, "Name"))));
        from.copyEach(
                "Binding rules",
                from.listIfKnown("binding rules", ApiPath.of("acl/binding-rules")),
                it -> new SourceObject(ImportKey.of(ImportKind.BINDING_RULE, text(it, "ID")), () -> bindingRule(it)));
        if (from.run().sourceFailed()) {
            from.run().report.leaveOut("ACL tokens", "Nomad failed to give something that they may name");
            return;
        }
        Map<String, String> roleNames = roles.stream()
                .filter(it -> livePolicies(it, names).findAny().isPresent())
                .collect(Collectors.toMap(it -> text(it, "ID"), it -> text(it, "Name")));
        from.copyEach(
                "ACL tokens",
                from.list("ACL tokens", ApiPath.of("acl/tokens")),
                it -> new SourceObject(
                        ImportKey.of(ImportKind.ACL_TOKEN, text(it, "AccessorID")), () -> token(it, names, roleNames)));
    }

    private JsonNode policyBody(JsonNode stub) {
        JsonNode policy = get("acl/policy/{}", stub, "Name");
        if (withVault && policy.findParents("PathSpec").stream().anyMatch(NomadAclImport::reachesVaultSecrets)) {
            from.run()
                    .report
                    .note(
                            policy(text(stub, "Name")),
                            "its rules for variables also reach the secrets from Vault, unless it denies the path \"vault/*\"");
        }
        return withoutStamps(policy).without("RulesJSON");
    }

    private static boolean reachesVaultSecrets(JsonNode rule) {
        String path = text(rule, "PathSpec");
        int star = path.indexOf('*');
        return (path.startsWith(VaultPath.VARIABLE_PREFIX)
                        || (star >= 0 && VaultPath.VARIABLE_PREFIX.startsWith(path.substring(0, star))))
                && rule.path("Capabilities")
                        .valueStream()
                        .anyMatch(it -> it.asString("").matches("read|write"));
    }

    /** Nomad keeps a role's link to a policy that was deleted. */
    private static Stream<String> livePolicies(JsonNode role, Set<String> policies) {
        return role.path("Policies")
                .valueStream()
                .map(link -> text(link, "Name"))
                .filter(policies::contains);
    }

    private static SourceObject.Content roleContent(JsonNode role, Set<String> policies) {
        List<String> live = livePolicies(role, policies).toList();
        if (live.isEmpty()) {
            throw new SourceObject.LeftOutException("none of its policies exists, so it grants nothing");
        }
        ObjectNode body = withoutStamps(role);
        ArrayNode links = body.putArray("Policies");
        live.forEach(name -> links.addObject().put("Name", name));
        return new SourceObject.Content(
                body, live.stream().map(NomadAclImport::policy).toList());
    }

    private SourceObject.Content bindingRule(JsonNode stub) {
        JsonNode rule = get("acl/binding-rule/{}", stub, "ID");
        String bound = text(rule, "BindName");
        return new SourceObject.Content(
                withoutStamps(rule),
                List.of(
                        ImportKey.of(ImportKind.AUTH_METHOD, text(rule, "AuthMethod")),
                        text(rule, "BindType").equals("role") ? role(bound) : policy(bound)));
    }

    /**
     * Roles are linked by name, since one that Steppe had already has another ID. A link to a deleted policy is dropped,
     * since Steppe may have one of that name.
     */
    private SourceObject.Content token(JsonNode stub, Set<String> policies, Map<String, String> roleNames) {
        String end = text(stub, "ExpirationTime");
        if (!end.isEmpty()
                && !end.startsWith("0001-")
                && OffsetDateTime.parse(end).toInstant().isBefore(Instant.now())) {
            throw new SourceObject.LeftOutException(Problems.quote(text(stub, "Name")) + " has expired");
        }
        ObjectNode token = (ObjectNode) get("acl/token/{}", stub, "AccessorID");
        List<String> roles = token.path("Roles")
                .valueStream()
                .flatMap(link -> Stream.ofNullable(roleNames.get(text(link, "ID"))))
                .toList();
        if (token.get("Policies") instanceof ArrayNode names) {
            names.removeIf(name -> !policies.contains(name.asString()));
        }
        if (text(token, "Type").equals("client") && token.path("Policies").isEmpty() && roles.isEmpty()) {
            throw new SourceObject.LeftOutException("none of its policies exists, so it grants nothing");
        }
        ArrayNode links = token.putArray("Roles");
        roles.forEach(name -> links.addObject().put("Name", name));
        return new SourceObject.Content(
                token,
                Stream.concat(
                                token.path("Policies").valueStream().map(name -> policy(name.asString())),
                                roles.stream().map(NomadAclImport::role))
                        .toList());
    }

    private JsonNode get(String route, JsonNode stub, String field) {
        return from.nomad().client().get(ApiPath.of(route, text(stub, field)));
    }

    private static ImportKey policy(String name) {
        return ImportKey.of(ImportKind.ACL_POLICY, name);
    }

    private static ImportKey role(String name) {
        return ImportKey.of(ImportKind.ACL_ROLE, name);
    }
}
