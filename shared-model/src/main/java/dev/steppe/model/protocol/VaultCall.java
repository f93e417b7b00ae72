package dev.steppe.model.protocol;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Template;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A template's call of one of Vault's functions.
 *
 * @param path null if only rendering can tell it
 */
public record VaultCall(String function, @Nullable VaultPath path, int arguments) {
    private static final Set<String> FUNCTIONS = Set.of("secret", "secrets", "pkiCert");

    /** The second steps of paths at which Vault's other engines make a secret. */
    private static final Set<String> OTHER_ENGINES = Set.of("creds", "static-creds", "sts", "cert", "issue", "oidc");

    public static Set<VaultCall> in(Template template, Map<String, String> env) {
        return TemplateCall.in(template, FUNCTIONS, env).stream()
                .map(call -> new VaultCall(
                        call.function(), call.path() == null ? null : VaultPath.parse(call.path()), call.arguments()))
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** Why no variable can answer this call, if none can. */
    public Optional<String> whyVaultIsNeeded() {
        return Objects.requireNonNullElse(path, VaultPath.parse("")).whyVaultIsNeeded(function, arguments);
    }

    /** Whether the path looks like that of an engine which makes secrets, and not like a key-value store's. */
    public boolean seemsGenerated() {
        return path != null
                && path.steps().size() > 2
                && OTHER_ENGINES.contains(path.steps().get(1));
    }

    @Override
    public String toString() {
        return function + (path == null ? "" : " " + Problems.quote(path));
    }
}
