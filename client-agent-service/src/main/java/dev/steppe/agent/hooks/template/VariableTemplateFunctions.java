package dev.steppe.agent.hooks.template;

import static java.util.Map.entry;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoTypedMap;
import dev.steppe.gotemplate.TemplateFunction;
import dev.steppe.gotemplate.TemplateStruct;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.variable.Variable;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The template functions that read variables. */
final class VariableTemplateFunctions {
    private static final DateTimeFormatter GO_TIME = new DateTimeFormatterBuilder()
            .appendPattern("uuuu-MM-dd HH:mm:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendLiteral(" +0000 UTC")
            .toFormatter(Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private final TemplateRenderDependencies inputs;
    private final String namespace;

    VariableTemplateFunctions(TemplateRenderDependencies inputs, String namespace) {
        this.inputs = inputs;
        this.namespace = namespace;
    }

    void addTo(FunctionRegistry functions) {
        functions.add("nomadVar", 1, args -> items(required(variable(path(args)), "variable", path(args))));
        functions.add("nomadVarExists", 1, args -> variable(path(args)).isPresent());
        functions.add("nomadVarList", 0, 1, this::list);
        functions.add("nomadVarListSafe", 0, 1, args -> nonEmpty(list(args), path(args)));
    }

    private String path(FunctionArguments args) {
        String[] parts = (args.size() == 0 ? "" : args.text(0)).split("@", 2);
        if (parts.length == 2 && !parts[1].equals(namespace)) {
            throw args.error("a task reads only the variables of its own namespace, " + Problems.quote(namespace));
        }
        return parts[0].replaceFirst("^/+", "");
    }

    private Optional<Variable> variable(String path) {
        return inputs.read(Lookup.Kind.VARIABLE, path).variables().stream().findFirst();
    }

    private List<TemplateStruct> list(FunctionArguments args) {
        return inputs.read(Lookup.Kind.VARIABLE_LIST, path(args)).variables().stream()
                .map(VariableTemplateFunctions::metadata)
                .toList();
    }

    private <T> Optional<T> required(Optional<T> found, String kind, String name) {
        if (found.isEmpty()) {
            inputs.markMissing(kind + " " + Problems.quote(name));
        }
        return found;
    }

    private List<TemplateStruct> nonEmpty(List<TemplateStruct> found, String prefix) {
        required(found.stream().findAny(), "any variable under", prefix);
        return found;
    }

    private static @Nullable GoTypedMap items(Optional<Variable> found) {
        if (found.isEmpty()) {
            return null;
        }
        SortedMap<String, TemplateStruct> items = new TreeMap<>();
        found.get().items().forEach((key, value) -> items.put(key, item(key, value)));
        TemplateStruct metadata = metadata(found.get());
        Map<String, TemplateFunction> methods = new HashMap<>();
        GoTypedMap map = new GoTypedMap(items, item("", ""), methods);
        methods.put("Keys", TemplateFunction.of(0, _ -> List.copyOf(items.keySet())));
        methods.put("Values", TemplateFunction.of(0, _ -> List.copyOf(items.values())));
        methods.put("Metadata", TemplateFunction.of(0, _ -> metadata));
        methods.put(
                "Parent",
                TemplateFunction.of(
                        0, _ -> TemplateStruct.of("NomadVariable", entry("Metadata", metadata), entry("Items", map))));
        methods.put(
                "Tuples",
                TemplateFunction.of(
                        0,
                        _ -> new TreeMap<>(found.get().items())
                                .entrySet().stream()
                                        .map(pair -> TemplateStruct.of(
                                                "NomadVarTuple",
                                                entry("K", pair.getKey()),
                                                entry("V", pair.getValue())))
                                        .toList()));
        return map;
    }

    private static TemplateStruct item(String key, String value) {
        return TemplateStruct.of("NomadVarItem", entry("Key", key), entry("Value", value), entry("String", value))
                .printedAs(value);
    }

    private static TemplateStruct metadata(Variable variable) {
        return TemplateStruct.of(
                        "NomadVarMeta",
                        entry("Namespace", variable.namespace()),
                        entry("Path", variable.path()),
                        entry("CreateIndex", variable.createIndex()),
                        entry("ModifyIndex", variable.modifyIndex()),
                        entry("CreateTime", GO_TIME.format(Instant.EPOCH.plusNanos(variable.createTime()))),
                        entry("ModifyTime", GO_TIME.format(Instant.EPOCH.plusNanos(variable.modifyTime()))))
                .printedAs(variable.path());
    }
}
