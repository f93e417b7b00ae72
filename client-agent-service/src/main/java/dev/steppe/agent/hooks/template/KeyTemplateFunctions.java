package dev.steppe.agent.hooks.template;

import static java.util.Map.entry;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateStruct;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.variable.Variable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Consul's key functions. They read the key-value store, and then variables: each item counts as a key below its
 * variable's path, and an item named {@code value} as the key of the path itself.
 */
final class KeyTemplateFunctions {
    private static final String VALUE = "value";

    private final TemplateRenderDependencies inputs;

    /** The first argument, {@code key@datacenter}. */
    private record KeyName(String key, String datacenter) {
        static KeyName of(FunctionArguments args) {
            String[] parts = args.text(0).split("@", 2);
            String key = Stream.of(parts[0].split("/", -1))
                    .filter(step -> !step.isEmpty())
                    .collect(Collectors.joining("/"));
            return new KeyName(key, parts.length == 2 ? parts[1] : "");
        }
    }

    KeyTemplateFunctions(TemplateRenderDependencies inputs) {
        this.inputs = inputs;
    }

    void addTo(FunctionRegistry functions) {
        functions.add("key", 1, this::required);
        functions.add("keyExists", 1, args -> value(KeyName.of(args)).isPresent());
        functions.add("keyOrDefault", 2, this::orDefault);
        functions.add("ls", 1, args -> pairs(KeyName.of(args), false));
        functions.add("tree", 1, args -> pairs(KeyName.of(args), true));
        functions.add("safeLs", 1, args -> nonEmpty(KeyName.of(args), false));
        functions.add("safeTree", 1, args -> nonEmpty(KeyName.of(args), true));
    }

    private String required(FunctionArguments args) {
        KeyName name = KeyName.of(args);
        Optional<String> value = value(name);
        if (value.isEmpty()) {
            inputs.markMissing("key " + Problems.quote(name.key()));
        }
        return value.orElse("");
    }

    /** As in consul-template, a key with an empty value gives the default too. */
    private String orDefault(FunctionArguments args) {
        KeyName name = KeyName.of(args);
        return stored(name)
                .filter(value -> !value.isEmpty())
                .or(() -> fromVariables(name.key()))
                .orElse(args.text(1));
    }

    private Optional<String> value(KeyName name) {
        return stored(name).or(() -> fromVariables(name.key()));
    }

    private Optional<String> stored(KeyName name) {
        return name.key().isEmpty()
                ? Optional.empty()
                : keys(Lookup.Kind.KEY, name).findFirst().map(KeyTemplateFunctions::textOf);
    }

    private Optional<String> fromVariables(String key) {
        int slash = key.lastIndexOf('/');
        Optional<String> own = variables(Lookup.Kind.KEY_VARIABLE, key)
                .findFirst()
                .map(Variable::items)
                .map(items -> items.size() == 1 ? items.values().iterator().next() : items.get(VALUE));
        Optional<Variable> parent = slash < 0
                ? Optional.empty()
                : variables(Lookup.Kind.KEY_VARIABLE, key.substring(0, slash)).findFirst();
        return parent.map(variable -> variable.items().get(key.substring(slash + 1)))
                .or(() -> own);
    }

    private List<TemplateStruct> nonEmpty(KeyName folder, boolean recursive) {
        List<TemplateStruct> pairs = pairs(folder, recursive);
        if (pairs.isEmpty()) {
            inputs.markMissing("any key or variable under " + Problems.quote(folder.key()));
        }
        return pairs;
    }

    /** Keys that only mark a folder are left out. */
    private List<TemplateStruct> pairs(KeyName folder, boolean recursive) {
        String path = folder.key();
        int start = path.isEmpty() ? 0 : path.length() + 1;
        Map<String, TemplateStruct> pairs = new TreeMap<>();
        keys(Lookup.Kind.KEY_TREE, folder)
                .filter(pair -> !pair.key().endsWith("/"))
                .forEach(pair -> pairs.put(pair.key(), struct(pair, start)));
        variables(Lookup.Kind.VARIABLE_TREE, path)
                .forEach(variable -> variable.items().forEach((item, value) -> {
                    boolean isOwnValue = item.equals(VALUE) && !variable.path().equals(path);
                    String key = isOwnValue ? variable.path() : variable.path() + "/" + item;
                    pairs.computeIfAbsent(
                            key,
                            _ -> TemplateStruct.of(
                                    "KeyPair",
                                    entry("Path", key),
                                    entry("Key", key.substring(start)),
                                    entry("Value", value)));
                }));
        pairs.keySet().removeIf(key -> !recursive && key.indexOf('/', start) >= 0);
        return List.copyOf(pairs.values());
    }

    private Stream<KeyValuePair> keys(Lookup.Kind kind, KeyName name) {
        return inputs.read(new Lookup.Query(kind, name.key(), true, name.datacenter())).keys().stream();
    }

    /** A key can be longer than any variable's path. */
    private Stream<Variable> variables(Lookup.Kind kind, String path) {
        return path.length() > Limits.NAME_LENGTH ? Stream.empty() : inputs.read(kind, path).variables().stream();
    }

    private static String textOf(KeyValuePair pair) {
        return LosslessUtf8Codec.decode(pair.bytes());
    }

    private static TemplateStruct struct(KeyValuePair pair, int start) {
        return TemplateStruct.of(
                "KeyPair",
                entry("Path", pair.key()),
                entry("Key", pair.key().substring(start)),
                entry("Value", textOf(pair)),
                entry("CreateIndex", pair.createIndex()),
                entry("ModifyIndex", pair.modifyIndex()),
                entry("LockIndex", pair.lockIndex()),
                entry("Flags", pair.flags().longValue()),
                entry("Session", pair.session()));
    }
}
