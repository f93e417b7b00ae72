package dev.steppe.agent.template.language;

import static java.util.Objects.requireNonNull;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.UnsupportedFunctions;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The functions that a template may call. */
public final class Functions {
    /** The interpreter runs these itself, because they skip arguments. */
    static final Set<String> LAZY = Set.of("and", "or");

    private final Map<String, Builtin> known = new HashMap<>();

    private Functions() {}

    /** Those that compute from their arguments alone. */
    public static Functions standard() {
        Functions functions = new Functions();
        CoreFunctions.addTo(functions);
        NumberFunctions.addTo(functions);
        TextFunctions.addTo(functions);
        EncodingFunctions.addTo(functions);
        CollectionFunctions.addTo(functions);
        return functions;
    }

    public void add(String name, int arguments, Builtin.Body body) {
        add(name, arguments, arguments, body);
    }

    public void add(String name, int least, int most, Builtin.Body body) {
        known.put(name, new Builtin(least, most, body));
    }

    void alias(String name, String original) {
        known.put(name, get(original));
    }

    void requireKnown(String name) {
        if (!known.containsKey(name) && !LAZY.contains(name)) {
            throw new TemplateException(UnsupportedFunctions.reason(name)
                    .orElseGet(() -> "function " + Problems.quote(name) + " not defined"
                            + Spelling.didYouMean(name, known.keySet())));
        }
    }

    Builtin get(String name) {
        return requireNonNull(known.get(name));
    }
}
