package dev.steppe.scheduler.security.login;

import com.nimbusds.oauth2.sdk.AuthorizationCode;
import com.nimbusds.oauth2.sdk.AuthorizationCodeGrant;
import com.nimbusds.oauth2.sdk.ParseException;
import com.nimbusds.oauth2.sdk.ResponseType;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.TokenRequest;
import com.nimbusds.oauth2.sdk.TokenResponse;
import com.nimbusds.oauth2.sdk.auth.ClientAuthenticationMethod;
import com.nimbusds.oauth2.sdk.auth.ClientSecretBasic;
import com.nimbusds.oauth2.sdk.auth.ClientSecretPost;
import com.nimbusds.oauth2.sdk.auth.Secret;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.id.State;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import com.nimbusds.oauth2.sdk.token.AccessToken;
import com.nimbusds.openid.connect.sdk.AuthenticationRequest;
import com.nimbusds.openid.connect.sdk.Nonce;
import com.nimbusds.openid.connect.sdk.OIDCTokenResponseParser;
import com.nimbusds.openid.connect.sdk.UserInfoRequest;
import com.nimbusds.openid.connect.sdk.UserInfoResponse;
import com.nimbusds.openid.connect.sdk.claims.UserInfo;
import com.nimbusds.openid.connect.sdk.op.OIDCProviderMetadata;
import com.nimbusds.openid.connect.sdk.token.OIDCTokens;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.schema.acl.AuthMethodConfig;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Speaks OpenID Connect with the provider of one auth method. No refusal quotes a token, a code or a reply's body. */
final class IdentityProviderClient {
    private static final Duration METADATA_LIFETIME = Duration.ofMinutes(5);

    private final AuthMethodConfig config;
    private final ProviderHttpClient http;
    private volatile @Nullable Provider cached;

    /** {@code metadata} is null for a method that names its keys itself. */
    private record Provider(@Nullable OIDCProviderMetadata metadata, ProviderTokenVerifier verifier, long fetchedAt) {}

    IdentityProviderClient(AuthMethodConfig config) {
        this.config = config;
        this.http = new ProviderHttpClient(
                config.jwksUrl().isEmpty() ? String.join("\n", config.discoveryCaPem()) : config.jwksCaCert());
    }

    AuthMethodConfig config() {
        return config;
    }

    /** The claims of a JWT that a program presents. */
    JsonNode verifyJwt(String token, Instant now) {
        return provider().verifier().verify(token, null, now);
    }

    String authUrl(String redirectUri, OidcAttempt attempt) {
        return new AuthenticationRequest.Builder(
                        ResponseType.CODE,
                        Scope.parse("openid " + String.join(" ", config.scopes())),
                        new ClientID(config.clientId()),
                        URI.create(redirectUri))
                .endpointURI(endpoint("authorization_endpoint", metadata().getAuthorizationEndpointURI()))
                .state(new State(attempt.state()))
                .nonce(new Nonce(attempt.nonce()))
                .codeChallenge(new CodeVerifier(attempt.codeVerifier()), CodeChallengeMethod.S256)
                .build()
                .toURI()
                .toString();
    }

    /** The claims of whoever got {@code code}. The UserInfo endpoint is asked only for those that the ID token lacks. */
    JsonNode redeem(String code, String redirectUri, OidcAttempt attempt, String clientSecret, Instant now) {
        var grant = new AuthorizationCodeGrant(
                new AuthorizationCode(code), URI.create(redirectUri), new CodeVerifier(attempt.codeVerifier()));
        try {
            TokenResponse reply = OIDCTokenResponseParser.parse(
                    http.send(tokenRequest(grant, clientSecret).toHTTPRequest()));
            if (!reply.indicatesSuccess()) {
                throw Refusal.forbidden("Permission denied: the provider refused the code with "
                        + Problems.quote(
                                reply.toErrorResponse().getErrorObject().getCode())
                        + "; sign in again, and check the method's client ID and secret");
            }
            OIDCTokens tokens = reply.toSuccessResponse().getTokens().toOIDCTokens();
            ObjectNode claims =
                    provider().verifier().verify(Objects.toString(tokens.getIDTokenString(), ""), attempt.nonce(), now);
            return MappedClaims.areAllIn(config, claims) || metadata().getUserInfoEndpointURI() == null
                    ? claims
                    : userInfo(tokens.getAccessToken(), claims.path("sub").asString(""))
                            .setAll(claims);
        } catch (ParseException _) {
            throw ProviderHttpClient.failed("its answer to the code is not OpenID Connect's");
        }
    }

    private TokenRequest tokenRequest(AuthorizationCodeGrant grant, String secret) {
        URI endpoint = endpoint("token_endpoint", metadata().getTokenEndpointURI());
        ClientID client = new ClientID(config.clientId());
        if (secret.isEmpty()) {
            return new TokenRequest.Builder(endpoint, client, grant).build();
        }
        List<ClientAuthenticationMethod> offered = metadata().getTokenEndpointAuthMethods();
        boolean basic = offered == null || offered.contains(ClientAuthenticationMethod.CLIENT_SECRET_BASIC);
        return new TokenRequest.Builder(
                        endpoint,
                        basic
                                ? new ClientSecretBasic(client, new Secret(secret))
                                : new ClientSecretPost(client, new Secret(secret)),
                        grant)
                .build();
    }

    private ObjectNode userInfo(AccessToken token, String subject) throws ParseException {
        URI endpoint = endpoint("userinfo_endpoint", metadata().getUserInfoEndpointURI());
        UserInfoResponse reply =
                UserInfoResponse.parse(http.send(new UserInfoRequest(endpoint, token).toHTTPRequest()));
        UserInfo info = reply.indicatesSuccess() ? reply.toSuccessResponse().getUserInfo() : null;
        if (info == null || !info.getSubject().getValue().equals(subject)) {
            throw ProviderHttpClient.failed(
                    "the ID token lacks a mapped claim, and " + endpoint + " does not describe the same user");
        }
        return Json.MAPPER.readValue(info.toJSONString(), ObjectNode.class);
    }

    private OIDCProviderMetadata metadata() {
        return Objects.requireNonNull(provider().metadata());
    }

    private Provider provider() {
        Provider known = cached;
        if (known == null || System.nanoTime() - known.fetchedAt() > METADATA_LIFETIME.toNanos()) {
            OIDCProviderMetadata metadata = config.discoveryUrl().isEmpty() ? null : discover();
            known = new Provider(metadata, new ProviderTokenVerifier(config, metadata, http), System.nanoTime());
            cached = known;
        }
        return known;
    }

    private OIDCProviderMetadata discover() {
        String base = config.discoveryUrl().replaceFirst("/$", "");
        try {
            var metadata = OIDCProviderMetadata.parse(http.get(URI.create(base + "/.well-known/openid-configuration")));
            String issuer = metadata.getIssuer().getValue();
            if (!issuer.replaceFirst("/$", "").equals(base)) {
                throw ProviderHttpClient.failed(
                        "it calls itself " + Problems.quote(issuer) + ", which OIDCDiscoveryURL must be too");
            }
            URI _ = endpoint("jwks_uri", metadata.getJWKSetURI());
            return metadata;
        } catch (ParseException _) {
            throw ProviderHttpClient.failed("there is no valid discovery document under " + base);
        }
    }

    /** A browser would run any other kind of URL, such as a script's. */
    private static URI endpoint(String name, @Nullable URI uri) {
        if (uri == null || !AuthMethodValidator.isWebUrl(uri.toString())) {
            throw ProviderHttpClient.failed("its " + name + " is not an http or https URL");
        }
        return uri;
    }
}
