package dev.steppe.model.protocol;

import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Template;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A template's call of one of Vault's functions.
 *
 * @param path null if only rendering can tell it
 */
public record VaultCall(String function, @Nullable VaultPath path, int arguments) {
    private static final Set<String> FUNCTIONS = Set.of("secret", "secrets", "pkiCert");

    /** Follows a path that is put together with {@code printf}, {@code print} and what is known of the {@code env}. */
    public static Set<VaultCall> in(Template template, Map<String, String> env) {
        Set<VaultCall> calls = new LinkedHashSet<>();
        if (FUNCTIONS.stream().noneMatch(template.embeddedTmpl()::contains)) {
            return calls;
        }
        try {
            GoTemplate.findCalls(
                    template.embeddedTmpl(),
                    template.leftDelim(),
                    template.rightDelim(),
                    TemplateDialect.FUNCTIONS,
                    new TemplateDialect(),
                    (function, arguments) -> {
                        if (FUNCTIONS.contains(function) && !arguments.isEmpty()) {
                            String path = arguments.getFirst();
                            calls.add(new VaultCall(
                                    function, path == null ? null : VaultPath.parse(path), arguments.size()));
                        }
                        return evaluate(function, arguments, env);
                    });
        } catch (TemplateException _) {
            // The job's validation reports it.
        }
        return calls;
    }

    private static @Nullable String evaluate(
            String function, List<@Nullable String> arguments, Map<String, String> env) {
        List<String> known = arguments.stream()
                .filter(Objects::nonNull)
                .filter(text -> text.length() <= Limits.NAME_LENGTH)
                .toList();
        if (known.isEmpty() || known.size() < arguments.size()) {
            return null;
        }
        return switch (function) {
            case "env", "mustEnv" -> env.get(known.getFirst());
            case "print" -> String.join("", known);
            case "printf" -> {
                String[] pieces = known.getFirst().split("%[sv]", -1);
                if (pieces.length != known.size() || String.join("", pieces).contains("%")) {
                    yield null;
                }
                StringBuilder text = new StringBuilder(pieces[0]);
                for (int i = 1; i < pieces.length; i++) {
                    text.append(known.get(i)).append(pieces[i]);
                }
                yield text.toString();
            }
            default -> null;
        };
    }

    @Override
    public String toString() {
        return function + (path == null ? "" : " " + Problems.quote(path));
    }
}
