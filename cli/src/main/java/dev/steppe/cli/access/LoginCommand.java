package dev.steppe.cli.access;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.JsonTableRows;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.net.URI;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code steppe login} command. */
@Command(name = "login", description = "Sign in through an identity provider, and print a token.")
public final class LoginCommand extends ApiCommand {
    @Option(names = "-method", description = "The auth method. Default: the cluster's default, or its only one.")
    private @Nullable String name;

    @Option(names = "-login-token", description = "For a JWT method: the JWT, @FILE, or - for standard input.")
    private @Nullable String jwt;

    @Option(names = "-oidc-callback-addr", description = "Where the browser comes back to. Default: localhost:4649.")
    private String callback = "localhost:4649";

    @Override
    protected int run(CommandContext context) throws IOException {
        JsonNode method = chosenMethod(context);
        String chosen = JsonTableRows.text(method, "Name");
        ObjectNode request = Json.object().put("AuthMethodName", chosen);
        if (JsonTableRows.text(method, "Type").equals("JWT") == (jwt == null)) {
            throw new CommandFailedException(chosen
                    + (jwt == null
                            ? " is a JWT method, which needs -login-token"
                            : " is an OIDC method, which takes no -login-token"));
        }
        return AclTokenCommands.showNew(
                context,
                jwt == null
                        ? throughBrowser(context, request)
                        : context.client()
                                .put(
                                        ApiPath.of("acl/login"),
                                        request.put(
                                                "LoginToken", AclAndPolicyCommandSupport.textOrFile(context, jwt))));
    }

    private JsonNode chosenMethod(CommandContext context) {
        JsonNode methods = context.client().get(ApiPath.of("acl/auth-methods"));
        return methods.valueStream()
                .filter(method -> name == null
                        ? methods.size() == 1 || method.path("Default").asBoolean(false)
                        : JsonTableRows.text(method, "Name").equals(name))
                .findFirst()
                .orElseThrow(() -> new CommandFailedException(
                        methods.isEmpty()
                                ? "the cluster has no auth method; add one with `steppe acl auth-method create`"
                                : "name one of these with -method: " + AclAndPolicyCommandSupport.names(methods)));
    }

    private JsonNode throughBrowser(CommandContext context, ObjectNode request) throws IOException {
        try (OidcCallbackServer server = new OidcCallbackServer(callback)) {
            request.put("RedirectURI", server.redirectUri())
                    .put("ClientNonce", UUID.randomUUID().toString());
            String url = JsonTableRows.text(context.client().put(ApiPath.of("acl/oidc/auth-url"), request), "AuthURL");
            if (!url.matches("https?://\\S+")) {
                throw new CommandFailedException("the cluster gave no web address to sign in at");
            }
            String state = OidcCallbackServer.query(URI.create(url)).getOrDefault("state", "");
            context.warn("Sign in at " + url);
            if (context.terminal().interactive()) {
                context.openBrowser(url);
            }
            return context.client()
                    .put(
                            ApiPath.of("acl/oidc/complete-auth"),
                            request.put("State", state).put("Code", server.awaitCode(state)));
        }
    }
}
