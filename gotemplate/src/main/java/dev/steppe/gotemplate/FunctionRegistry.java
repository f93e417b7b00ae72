package dev.steppe.gotemplate;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The functions that a template may call. */
public final class FunctionRegistry {
    /** The interpreter runs these itself, because they skip arguments. */
    static final Set<String> LAZY = Set.of("and", "or");

    private final Map<String, TemplateFunction> byName = new HashMap<>();
    private final TemplateLimitsAndHints host;

    private FunctionRegistry(TemplateLimitsAndHints host) {
        this.host = host;
    }

    /** Only the functions of the language itself. */
    public static FunctionRegistry builtin(TemplateLimitsAndHints host) {
        FunctionRegistry functions = new FunctionRegistry(host);
        BuiltinTemplateFunctions.addTo(functions);
        return functions;
    }

    /** Also consul-template's own functions, as far as they need only their arguments and the time. */
    public static FunctionRegistry standard(TemplateLimitsAndHints host) {
        FunctionRegistry functions = builtin(host);
        NumberFunctions.addTo(functions);
        TextFunctions.addTo(functions);
        EncodingFunctions.addTo(functions);
        CollectionFunctions.addTo(functions);
        functions.add("timestamp", 0, 1, GoTime::timestamp);
        return functions;
    }

    public Set<String> names() {
        return Stream.concat(byName.keySet().stream(), LAZY.stream()).collect(Collectors.toSet());
    }

    public void add(String name, int arguments, TemplateFunction.Body body) {
        add(name, arguments, arguments, body);
    }

    public void add(String name, int min, int max, TemplateFunction.Body body) {
        byName.put(name, new TemplateFunction(min, max, body));
    }

    public void alias(String name, String original) {
        byName.put(name, get(original));
    }

    TemplateFunction get(String name) {
        return requireNonNull(byName.get(name));
    }

    TemplateLimitsAndHints host() {
        return host;
    }
}
