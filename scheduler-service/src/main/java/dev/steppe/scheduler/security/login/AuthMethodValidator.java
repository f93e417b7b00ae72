package dev.steppe.scheduler.security.login;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.rights.AclNameValidator;
import dev.steppe.scheduler.security.acl.AclSettings;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.schema.acl.AuthMethodConfig;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Reads and checks an auth method as a caller describes it. */
final class AuthMethodValidator {
    private static final int MAX_BYTES = 256 * 1024;
    private static final Duration MAX_LEEWAY = Duration.ofHours(1);
    private static final String ALGORITHMS = "(RS|PS|ES)(256|384|512)";

    private AuthMethodValidator() {}

    /** The fields that are set, under their proper names. An unknown one is an error: it may be a misspelt restriction. */
    static ObjectNode tidy(byte[] json) {
        if (json.length > MAX_BYTES) {
            throw new Refusal(Refusal.Kind.TOO_LARGE, "an auth method can have at most " + MAX_BYTES + " bytes");
        }
        JsonNode body = Json.parse(json);
        durationsAsText(body);
        body.forEach(AuthMethodValidator::durationsAsText);
        Problems problems = new Problems();
        ObjectNode tidy = JsonInput.tidy(body, AuthMethod.class, problems);
        problems.warnings().forEach(warning -> problems.error(warning.replace(", ignored", "")));
        problems.refuseIfAny("invalid auth method");
        return tidy.removeIf(value -> "".equals(value.stringValue(null)));
    }

    static void check(AuthMethod method, AclSettings limits) {
        Problems problems = new Problems();
        AclNameValidator.check(method.name(), problems.at("Name"));
        problems.require(
                Set.of(AuthMethod.OIDC, AuthMethod.JWT).contains(method.type()), "Type", "must be OIDC or JWT");
        problems.require(
                Set.of("local", "global").contains(method.tokenLocality()), "TokenLocality", "must be local or global");
        problems.require(
                Durations.parse(method.maxTokenTtl())
                        .filter(ttl -> ttl.compareTo(limits.minTtl()) >= 0 && ttl.compareTo(limits.maxTtl()) <= 0)
                        .isPresent(),
                "MaxTokenTTL",
                "must be a duration from %s to %s"
                        .formatted(Durations.format(limits.minTtl()), Durations.format(limits.maxTtl())));
        Problems here = problems.at("Config");
        if (method.type().equals(AuthMethod.OIDC)) {
            checkOidc(method.config(), here);
        } else if (method.type().equals(AuthMethod.JWT)) {
            checkJwt(method.config(), here);
        }
        checkCommon(method.config(), here);
        problems.refuseIfAny("invalid auth method");
    }

    static boolean isWebUrl(String text) {
        try {
            URI uri = new URI(text);
            return text.matches("https?://.+") && uri.getHost() != null && uri.getRawUserInfo() == null;
        } catch (URISyntaxException _) {
            return false;
        }
    }

    private static void checkOidc(AuthMethodConfig config, Problems here) {
        here.require(!config.discoveryUrl().isEmpty(), "OIDCDiscoveryURL", "is required");
        here.require(!config.clientId().isBlank(), "OIDCClientID", "is required");
        here.require(!config.allowedRedirectUris().isEmpty(), "AllowedRedirectURIs", "needs at least one URI");
        here.each("AllowedRedirectURIs", config.allowedRedirectUris(), AuthMethodValidator::checkUrl);
        here.require(config.scopes().stream().noneMatch(String::isBlank), "OIDCScopes", "cannot hold an empty scope");
        here.require(config.jwksUrl().isEmpty(), "JWKSURL", "is only for the type JWT");
        here.require(config.publicKeys().isEmpty(), "JWTValidationPubKeys", "is only for the type JWT");
    }

    private static void checkJwt(AuthMethodConfig config, Problems here) {
        if (Stream.of(
                                config.publicKeys().isEmpty(),
                                config.jwksUrl().isEmpty(),
                                config.discoveryUrl().isEmpty())
                        .filter(empty -> !empty)
                        .count()
                != 1) {
            here.error("needs exactly one of JWTValidationPubKeys, JWKSURL and OIDCDiscoveryURL");
        }
        here.each("JWTValidationPubKeys", config.publicKeys(), (pem, at) -> {
            if (PemText.publicKey(pem).isEmpty()) {
                at.error("is not an RSA or EC public key or certificate in PEM");
            }
        });
    }

    private static void checkCommon(AuthMethodConfig config, Problems here) {
        Map.of("OIDCDiscoveryURL", config.discoveryUrl(), "JWKSURL", config.jwksUrl())
                .forEach((field, url) -> {
                    if (!url.isEmpty()) {
                        checkUrl(url, here.at(field));
                    }
                });
        here.require(
                !config.discoveryUrl().contains("/.well-known/"), "OIDCDiscoveryURL", "must end before /.well-known/");
        Map.of("DiscoveryCaPem", String.join("\n", config.discoveryCaPem()), "JWKSCACert", config.jwksCaCert())
                .forEach((field, pem) -> here.require(
                        pem.isEmpty() || PemText.trusting(pem).isPresent(), field, "is not a certificate in PEM"));
        here.require(
                config.signingAlgs().stream().allMatch(name -> name.matches(ALGORITHMS)),
                "SigningAlgs",
                "can hold only RS, PS or ES with 256, 384 or 512, such as RS256");
        Map.of(
                        "ExpirationLeeway",
                        config.expirationLeeway(),
                        "NotBeforeLeeway",
                        config.notBeforeLeeway(),
                        "ClockSkewLeeway",
                        config.clockSkewLeeway())
                .forEach((field, text) -> here.require(
                        text.isEmpty()
                                || Durations.parse(text)
                                        .filter(it -> it.compareTo(MAX_LEEWAY) <= 0)
                                        .isPresent(),
                        field,
                        "must be a duration of at most " + Durations.format(MAX_LEEWAY)));
        Map.of("ClaimMappings", config.claimMappings(), "ListClaimMappings", config.listClaimMappings())
                .forEach((field, mappings) -> here.require(
                        Set.copyOf(mappings.values()).size() == mappings.size(), field, "maps two claims to one name"));
    }

    private static void checkUrl(String url, Problems here) {
        if (!isWebUrl(url)) {
            here.error("must be an http or https URL, with no user or password");
        }
    }

    /** Clients write a duration as text or as nanoseconds, and zero for none. */
    private static void durationsAsText(JsonNode json) {
        for (Map.Entry<String, JsonNode> field : json.properties()) {
            if (field.getKey().matches("(?i)MaxTokenTTL|.*Leeway")) {
                JsonNode value = field.getValue();
                (value.isIntegralNumber() && value.canConvertToLong()
                                ? Optional.of(Duration.ofNanos(value.longValue()))
                                : Durations.parse(value.stringValue("")))
                        .ifPresent(time ->
                                field.setValue(StringNode.valueOf(time.isZero() ? "" : Durations.format(time))));
            }
        }
    }
}
