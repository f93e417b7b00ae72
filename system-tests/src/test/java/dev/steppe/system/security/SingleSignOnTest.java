package dev.steppe.system.security;

import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import dev.steppe.kit.RunningService;
import dev.steppe.model.json.Json;
import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.LaunchedProcess;
import dev.steppe.system.harness.LaunchedServer;
import dev.steppe.system.harness.ProcessSandbox;
import dev.steppe.system.harness.TestIdentityProvider;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.util.UriComponentsBuilder;
import tools.jackson.databind.JsonNode;

/** Auth methods and binding rules, with a real provider library and both commands. */
class SingleSignOnTest {
    private static final String CALLBACK = "127.0.0.1:" + ProcessSandbox.freePort();
    private static final String REDIRECT = "http://" + CALLBACK + "/oidc/callback";
    private static final String OPS = "{\"groups\": [\"ops\"]}";
    private static final String FEDERATION_SECRET = "the federation secret of a test";
    private static final Duration HOUR = Duration.ofHours(1);

    private static ProcessSandbox sandbox;
    private static TestIdentityProvider provider;
    private static InProcessServices services;
    private static ApiTestClient anonymous;
    private static ManagementTokenClient admin;

    @BeforeAll
    static void start() {
        sandbox = new ProcessSandbox();
        provider = new TestIdentityProvider();
        services = new InProcessServices(sandbox.path("west"));
        RunningService scheduler = services.scheduler(
                "--acl",
                "--federation-secret",
                FEDERATION_SECRET,
                "--audit-log",
                sandbox.path("audit.log").toString());
        anonymous = new ApiTestClient(services.gateway(scheduler, "--acl").uri());
        admin = ManagementTokenClient.bootstrap(anonymous);
        String policy = admin.tokenThatMay("list-jobs").name();
        for (String role : List.of("ops", "deploy-shop")) {
            admin.api().post("/v1/acl/role", Map.of("Name", role, "Policies", List.of(Map.of("Name", policy))));
        }
        method("corp", "OIDC", "local", provider.config(REDIRECT));
        rule("corp", "ops in list.groups", "role", "ops");
        rule("corp", "interns not in list.grops", "management", "");
        method(
                "ci",
                "JWT",
                "local",
                Map.of(
                        "OIDCDiscoveryURL",
                        provider.issuer(),
                        "BoundAudiences",
                        List.of("steppe"),
                        "ClaimMappings",
                        Map.of("/repo/name", "repo")));
        rule("ci", "", "role", "deploy-${value.repo}");
    }

    @AfterAll
    static void stop() throws IOException {
        services.close();
        provider.close();
        sandbox.close();
    }

    @Test
    void aCiSystemTradesItsJwtForAShortLivedTokenAndNoBadJwtIsTaken() throws Exception {
        Map<String, Object> claims = Map.of("sub", "build", "aud", "steppe", "repo", Map.of("name", "shop"));
        String good = provider.jwt(claims, HOUR);
        SignedJWT real = SignedJWT.parse(good);
        SignedJWT forged = new SignedJWT(real.getHeader(), real.getJWTClaimsSet());
        forged.sign(new RSASSASigner(new RSAKeyGenerator(2048).generate()));

        JsonNode token = login("ci", good).json();

        assertThat(token.path("Roles").findValuesAsString("Name")).containsExactly("deploy-shop");
        assertThat(token.path("ExpirationTTL").asString()).isEqualTo("10m0s");
        assertThat(ManagementTokenClient.with(anonymous, token.path("SecretID").asString())
                        .request("GET", "/v1/jobs", null)
                        .status())
                .isEqualTo(200);
        Map.of(
                        forged.serialize(),
                        "Invalid signature",
                        new PlainJWT(real.getJWTClaimsSet()).serialize(),
                        "not a signed JWT",
                        "bnVsbA.e30.AA",
                        "not a signed JWT",
                        provider.jwt(claims, HOUR.negated()),
                        "has expired",
                        provider.jwt(Map.of("aud", "vault.io"), HOUR),
                        "BoundAudiences",
                        provider.jwt(Map.of("aud", "steppe", "repo", Map.of("name", "blog")), HOUR),
                        "no role or policy bindings matched")
                .forEach((jwt, reason) -> assertThat(textOf(login("ci", jwt)))
                        .startsWith("403")
                        .contains(reason)
                        .doesNotContain(jwt));
        assertThat(textOf(login("corp", good))).startsWith("400");
        assertThat(sandbox.path("audit.log"))
                .content()
                .contains("build")
                .doesNotContain("eyJ", token.path("SecretID").asString());
    }

    @Test
    void aMethodCanNameItsKeysOrTheirUrlAndTakesNoAudienceThatItDoesNotName() throws Exception {
        ECKey key = new ECKeyGenerator(Curve.P_256).generate();
        String pem = "-----BEGIN PUBLIC KEY-----\r\n"
                + Base64.getMimeEncoder().encodeToString(key.toPublicKey().getEncoded())
                + "\r\n-----END PUBLIC KEY-----";
        method("static", "JWT", "local", Map.of("JWTValidationPubKeys", List.of(pem), "SigningAlgs", List.of("ES256")));
        method("url", "JWT", "local", Map.of("JWKSURL", provider.issuer() + "/jwks"));
        method("down", "JWT", "local", Map.of("JWKSURL", "http://127.0.0.1:" + ProcessSandbox.freePort()));
        method(
                "bound",
                "JWT",
                "local",
                Map.of("JWKSURL", provider.issuer() + "/jwks", "BoundIssuer", List.of("elsewhere")));
        rule("static", "", "management", "");
        rule("url", "", "role", "ops");
        SignedJWT jwt = new SignedJWT(
                new JWSHeader(JWSAlgorithm.ES256),
                new JWTClaimsSet.Builder()
                        .expirationTime(Date.from(Instant.now().plus(HOUR)))
                        .build());
        jwt.sign(new ECDSASigner(key));

        assertThat(login("static", jwt.serialize()).json().path("Type").asString())
                .isEqualTo("management");
        assertThat(textOf(login("static", provider.jwt(Map.of(), HOUR)))).startsWith("403");
        assertThat(textOf(login("url", provider.jwt(Map.of(), HOUR)))).startsWith("200");
        assertThat(textOf(login("url", provider.jwt(Map.of("aud", "another"), HOUR))))
                .contains("BoundAudiences");
        assertThat(textOf(login("bound", provider.jwt(Map.of(), HOUR)))).contains("its issuer");
        assertThat(textOf(login("down", provider.jwt(Map.of(), HOUR))))
                .startsWith("424 the identity provider cannot be used: calling");
    }

    @Test
    void aCodeWorksOnlyWithTheStateTheNonceAndTheChallengeOfItsOwnSignIn() throws Exception {
        String url = authUrl(anonymous, "corp");
        Map<String, String> back = queryOf(provider.signIn(url, OPS));
        String otherState = queryOf(URI.create(authUrl(anonymous, "corp"))).get("state");
        assertThat(queryOf(URI.create(url)))
                .containsEntry("code_challenge_method", "S256")
                .containsKey("nonce");

        assertThat(textOf(complete(anonymous, "corp", "a thief's", back)))
                .startsWith("403")
                .contains("State is not");
        JsonNode token = complete(anonymous, "corp", "mine", back).json();
        assertThat(token.path("Type").asString())
                .as("a misspelt rule matches nobody")
                .isEqualTo("client");
        assertThat(token.path("Roles").findValuesAsString("Name")).containsExactly("ops");
        assertThat(textOf(complete(anonymous, "corp", "mine", back))).startsWith("403");

        String code = queryOf(provider.signIn(url, OPS)).get("code");
        assertThat(textOf(complete(anonymous, "corp", "mine", Map.of("code", code, "state", otherState))))
                .contains("refused the code");
        Map<String, String> otherNonce = queryOf(provider.signIn(url.replaceFirst("nonce=\\w+", "nonce=other"), OPS));
        assertThat(textOf(complete(anonymous, "corp", "mine", otherNonce)))
                .startsWith("403")
                .contains("nonce");
        assertThat(textOf(complete(anonymous, "corp", "mine", queryOf(provider.signIn(url, "{}")))))
                .contains("no role or policy");
        assertThat(textOf(anonymous.request(
                        "POST",
                        "/v1/acl/oidc/auth-url",
                        Map.of("AuthMethodName", "corp", "RedirectURI", REDIRECT + "x", "ClientNonce", "n"))))
                .contains("AllowedRedirectURIs");
    }

    @Test
    void mistakesAreNamedAndTheClientSecretIsNeitherShownNorStoredInTheClear() throws IOException {
        Map.of(
                        "auth-method/ci {'Config': {'JWKSURL': 'http://a', 'BoundAudience': ['x']}}",
                                "did you mean \"BoundAudiences\"",
                        "auth-method/ci {'Config': {'JWKSURL': 'file:///etc/passwd'}}", "http or https",
                        "auth-method/ci {'Config': {'JWKSURL': 'http://a', 'SigningAlgs': ['none']}}", "SigningAlgs",
                        "auth-method/ci {'Config': {'JWTValidationPubKeys': ['a key']}}", "PEM",
                        "auth-method/ci {'MaxTokenTTL': '48h'}", "MaxTokenTTL",
                        "binding-rule {'AuthMethod': 'ci', 'Selecter': 'a in list.b', 'BindType': 'management'}",
                                "did you mean \"Selector\"",
                        "binding-rule {'AuthMethod': 'ci', 'Selector': 'a in', 'BindType': 'management'}", "Selector",
                        "binding-rule {'AuthMethod': 'nope', 'BindType': 'role', 'BindName': 'ops'}", "no auth method")
                .forEach((call, reason) -> {
                    String[] parts = call.replace('\'', '"').split(" ", 2);
                    assertThat(textOf(
                                    admin.api().request("POST", "/v1/acl/" + parts[0], Json.MAPPER.readTree(parts[1]))))
                            .startsWith("400")
                            .contains(reason);
                });
        assertThat(admin.api()
                        .get("/v1/acl/auth-method/corp")
                        .at("/Config/OIDCClientSecret")
                        .asString())
                .isEqualTo("redacted");
        try (Stream<Path> files = Files.walk(sandbox.path("west"))) {
            assertThat(files.filter(Files::isRegularFile))
                    .anySatisfy(file -> assertThat(file)
                            .content(StandardCharsets.ISO_8859_1)
                            .contains(provider.issuer()))
                    .allSatisfy(file -> assertThat(file)
                            .content(StandardCharsets.ISO_8859_1)
                            .doesNotContain(TestIdentityProvider.CLIENT_SECRET));
        }
    }

    @Test
    void anotherRegionCopiesMethodsAndMakesLocalTokensItself() throws Exception {
        method("everywhere", "OIDC", "global", provider.config(REDIRECT));
        rule("everywhere", "", "role", "ops");
        try (InProcessServices other = new InProcessServices(sandbox.path("east"))) {
            ApiTestClient east = new ApiTestClient(other.scheduler(
                            "--acl",
                            "--region",
                            "east",
                            "--authoritative-region",
                            "global",
                            "--peer-region",
                            "global=" + anonymous.address(),
                            "--federation-secret",
                            FEDERATION_SECRET,
                            "--variable-key",
                            "the eastern region's own key")
                    .uri());
            Waits.until(
                    "the copy",
                    () -> east.get("/v1/acl/auth-methods").toString().contains("everywhere"));

            Map.of("corp", 403, "everywhere", 200).forEach((method, statusInTheWest) -> {
                URI back = Waits.until("the provider", () -> provider.signIn(authUrl(east, method), OPS), _ -> true);
                String secret = complete(east, method, "mine", queryOf(back))
                        .json()
                        .path("SecretID")
                        .asString();

                Waits.until(
                        "the token",
                        () -> ManagementTokenClient.with(east, secret)
                                        .request("GET", "/v1/jobs", null)
                                        .status()
                                == 200);
                assertThat(ManagementTokenClient.with(anonymous, secret)
                                .request("GET", "/v1/jobs", null)
                                .status())
                        .isEqualTo(statusInTheWest);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"steppe", "nomad"})
    void eitherCommandManagesMethodsAndLogsIn(String command) throws Exception {
        String program = command.equals("steppe")
                ? ProcessSandbox.ROOT.resolve("steppe").toString()
                : succeed(
                                "python3",
                                "-c",
                                "import sys; sys.path[:0] = [sys.argv[1]]; import cluster; print(cluster.nomad_binary())",
                                ProcessSandbox.ROOT.resolve("system-tests/acceptance"))
                        .strip();
        Path config = Files.write(sandbox.path(command + ".json"), Json.bytes(provider.config(REDIRECT)));
        succeed(
                program,
                "acl",
                "auth-method",
                "create",
                "-name",
                command,
                "-type",
                "OIDC",
                "-max-token-ttl",
                "1h",
                "-token-locality",
                "local",
                "-config",
                "@" + config);
        assertThat(succeed(program, "acl", "auth-method", "update", "-max-token-ttl", "2h", command))
                .contains("2h", provider.issuer())
                .doesNotContain(TestIdentityProvider.CLIENT_SECRET);
        succeed(
                program,
                "acl",
                "binding-rule",
                "create",
                "-auth-method",
                command,
                "-bind-type",
                "role",
                "-bind-name",
                "ops",
                "-selector",
                "ops in list.groups");
        assertThat(succeed(program, "acl", "binding-rule", "list")).contains(command);

        // Stands in for the browser that the nomad command opens.
        Path opener = Files.writeString(sandbox.path("xdg-open"), "#!/bin/sh\necho \"$1\" > \"$0.url\"\n");
        Files.setAttribute(opener, "unix:mode", 0755);
        LaunchedProcess login = launch(program, "login", "-method", command, "-oidc-callback-addr", CALLBACK);
        Path opened = sandbox.path("xdg-open.url");
        String url = Waits.until(
                "the provider's address",
                () -> command.equals("nomad") && Files.exists(opened) ? Files.readString(opened) : login.output(),
                text -> text.contains("/authorize"));
        URI back = provider.signIn(
                url.substring(url.indexOf("http")).lines().findFirst().orElseThrow(), OPS);
        new LaunchedServer(login, URI.create("http://" + CALLBACK))
                .awaitListening()
                .api()
                .request("GET", back.getRawPath() + "?" + back.getRawQuery(), null);
        assertThat(login.awaitExit()).as(login.output()).isZero();
        assertThat(login.output()).contains("Secret ID", "OIDC-" + command, "ops");

        String jwt = provider.jwt(Map.of("aud", "steppe", "repo", Map.of("name", "shop")), HOUR);
        assertThat(succeed(program, "login", "-method", "ci", "-login-token", jwt))
                .contains("deploy-shop");
        succeed(program, "acl", "auth-method", "delete", command);
        assertThat(admin.api().get("/v1/acl/binding-rules").findValuesAsString("AuthMethod"))
                .doesNotContain(command);
        succeed(program, "operator", "root", "keyring", "rotate");
        assertThat(succeed(program, "operator", "root", "keyring", "list")).contains("active");
    }

    private static LaunchedProcess launch(Object... command) {
        return sandbox.run(
                Map.of(
                        "NOMAD_ADDR",
                        anonymous.address().toString(),
                        "NOMAD_TOKEN",
                        admin.secret(),
                        "PATH",
                        sandbox.path("") + ":" + System.getenv("PATH")),
                command);
    }

    private static String succeed(Object... command) {
        LaunchedProcess process = launch(command);
        assertThat(process.awaitExit()).as(process.output()).isZero();
        return process.output();
    }

    private static void method(String name, String type, String locality, Map<String, Object> config) {
        admin.api()
                .post(
                        "/v1/acl/auth-method",
                        Map.of(
                                "Name",
                                name,
                                "Type",
                                type,
                                "TokenLocality",
                                locality,
                                "MaxTokenTTL",
                                600_000_000_000L,
                                "Config",
                                config));
    }

    private static void rule(String method, String selector, String type, String name) {
        admin.api()
                .post(
                        "/v1/acl/binding-rule",
                        Map.of("AuthMethod", method, "Selector", selector, "BindType", type, "BindName", name));
    }

    private static ApiTestClient.Reply login(String method, String jwt) {
        return anonymous.request("POST", "/v1/acl/login", Map.of("AuthMethodName", method, "LoginToken", jwt));
    }

    private static String authUrl(ApiTestClient api, String method) {
        return api.post(
                        "/v1/acl/oidc/auth-url",
                        Map.of("AuthMethodName", method, "RedirectURI", REDIRECT, "ClientNonce", "mine"))
                .path("AuthURL")
                .asString();
    }

    private static ApiTestClient.Reply complete(
            ApiTestClient api, String method, String clientNonce, Map<String, String> back) {
        return api.request(
                "POST",
                "/v1/acl/oidc/complete-auth",
                Map.of(
                        "AuthMethodName",
                        method,
                        "RedirectURI",
                        REDIRECT,
                        "ClientNonce",
                        clientNonce,
                        "State",
                        back.get("state"),
                        "Code",
                        back.get("code")));
    }

    private static Map<String, String> queryOf(URI uri) {
        return UriComponentsBuilder.fromUri(uri).build().getQueryParams().toSingleValueMap();
    }

    private static String textOf(ApiTestClient.Reply reply) {
        return reply.status() + " " + reply.text();
    }
}
