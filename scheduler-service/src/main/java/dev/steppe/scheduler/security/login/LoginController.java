package dev.steppe.scheduler.security.login;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.security.acl.AclTokenView;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.InstantSource;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes, open to anyone, that trade a provider's word for an ACL token. */
@RestController
final class LoginController {
    private static final int MAX_TOKEN_LENGTH = 64 * 1024;

    private final StateCommandSubmitter commands;
    private final StoredSecretCipher cipher;
    private final String clusterSecret;
    private final InstantSource clock;
    private final Map<String, IdentityProviderClient> providers = new ConcurrentHashMap<>();

    record JwtLogin(String authMethodName, String loginToken) {}

    record OidcLogin(
            String authMethodName,
            @JsonProperty("RedirectURI") String redirectUri,
            String clientNonce,
            String state,
            String code) {}

    record OidcAuthUrl(String authUrl) {}

    LoginController(
            StateCommandSubmitter commands, StoredSecretCipher cipher, SecretSettings secrets, InstantSource clock) {
        this.commands = commands;
        this.cipher = cipher;
        this.clusterSecret = secrets.requireClusterSecret();
        this.clock = clock;
    }

    @RequestMapping(
            path = "/v1/acl/login",
            method = {POST, PUT})
    AclTokenView login(@RequestBody JwtLogin request, ApiRequest query) {
        AuthMethod method = method(request.authMethodName(), AuthMethod.JWT, query);
        if (request.loginToken().isBlank() || request.loginToken().length() > MAX_TOKEN_LENGTH) {
            throw Refusal.invalid("LoginToken must be a JWT of at most " + MAX_TOKEN_LENGTH + " characters");
        }
        return signIn(
                method, providerOf(method, query).verifyJwt(request.loginToken().strip(), clock.instant()), query);
    }

    @RequestMapping(
            path = "/v1/acl/oidc/auth-url",
            method = {POST, PUT})
    OidcAuthUrl authUrl(@RequestBody OidcLogin request, ApiRequest query) {
        AuthMethod method = method(request.authMethodName(), AuthMethod.OIDC, query);
        OidcAttempt attempt = OidcAttempt.begin(clusterSecret, binding(method, request), clock.instant());
        return new OidcAuthUrl(providerOf(method, query).authUrl(request.redirectUri(), attempt));
    }

    @RequestMapping(
            path = "/v1/acl/oidc/complete-auth",
            method = {POST, PUT})
    AclTokenView completeAuth(@RequestBody OidcLogin request, ApiRequest query) {
        AuthMethod method = method(request.authMethodName(), AuthMethod.OIDC, query);
        OidcAttempt attempt =
                OidcAttempt.resume(clusterSecret, binding(method, request), request.state(), clock.instant());
        if (request.code().isBlank()) {
            throw Refusal.invalid("Code is missing");
        }
        String secret = cipher.openText(method.secretOwner(), method.config().clientSecret())
                .orElseThrow(
                        () -> Refusal.conflict(
                                "this scheduler cannot decrypt the client secret of " + method.name()
                                        + "; write the method again, or add the secret that wrote it to STEPPE_VARIABLE_OTHER_KEYS"));
        JsonNode claims = providerOf(method, query)
                .redeem(request.code(), request.redirectUri(), attempt, secret, clock.instant());
        return signIn(method, claims, query);
    }

    private AclTokenView signIn(AuthMethod method, JsonNode claims, ApiRequest query) {
        query.audit("subject", claims.path("sub").asString(""));
        String secret = UUID.randomUUID().toString();
        AclToken token = commands.run(SignInCommand.of(method, claims, query.state(), AclResolver.hash(secret)));
        query.audit("target", token.accessorId());
        query.setWriteIndex(token.modifyIndex());
        return AclTokenView.of(token, secret, query.state());
    }

    /** A provider's keys and metadata are cached for as long as its method stays as it is. */
    private IdentityProviderClient providerOf(AuthMethod method, ApiRequest query) {
        providers
                .keySet()
                .removeIf(
                        name -> query.state().rows(AuthMethod.TABLE).find(name).isEmpty());
        return providers.compute(
                method.name(),
                (_, known) -> known != null && known.config().equals(method.config())
                        ? known
                        : new IdentityProviderClient(method.config()));
    }

    private static AuthMethod method(String name, String type, ApiRequest query) {
        AuthMethod method = query.state()
                .rows(AuthMethod.TABLE)
                .find(name)
                .orElseThrow(() -> Refusal.invalid("auth-method " + Problems.quote(name) + " not found"));
        query.audit("auth_method", name);
        if (!method.type().equals(type)) {
            throw Refusal.invalid(
                    "the auth method " + name + " is of the type " + method.type() + ", and this route is for " + type);
        }
        return method;
    }

    private static OidcAttempt.Binding binding(AuthMethod method, OidcLogin request) {
        if (!method.config().allowedRedirectUris().contains(request.redirectUri())) {
            throw Refusal.invalid("RedirectURI " + Problems.quote(request.redirectUri())
                    + " is not in the AllowedRedirectURIs of " + method.name());
        }
        if (request.clientNonce().isEmpty()) {
            throw Refusal.invalid("ClientNonce is missing");
        }
        return new OidcAttempt.Binding(method.name(), request.redirectUri(), request.clientNonce());
    }
}
