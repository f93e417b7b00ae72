package dev.steppe.kit.settings;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.ReaderException;

/** Reads YAML's syntax tree rather than its values, which have already turned {@code no} into false and 010 into 8. */
final class YamlSettingsReader extends SafeConstructor {
    private static final int MAX_DEPTH = 50;
    private static final int MAX_NODES = 100_000;

    private final Path file;
    private final List<FileSetting> settings = new ArrayList<>();
    private int nodes;

    private YamlSettingsReader(Path file, LoaderOptions options) {
        super(options);
        this.file = file;
    }

    static List<FileSetting> read(Path file, String text) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        options.setMaxAliasesForCollections(MAX_NODES);
        YamlSettingsReader reader = new YamlSettingsReader(file, options);
        try {
            for (Node document : new Yaml(options).composeAll(new StringReader(text))) {
                if (document instanceof MappingNode) {
                    reader.add("", document, 0);
                } else if (!document.getTag().equals(Tag.NULL)) {
                    throw reader.mistake(
                            document,
                            "expected \"steppe:\" with settings under it; the name of a Nomad agent's file must end in .hcl or .json");
                }
            }
        } catch (MarkedYAMLException e) {
            // Its own message would quote the line, which may hold a secret.
            throw new StartupException(
                    "%s:%d: %s".formatted(file, e.getProblemMark().getLine() + 1, e.getProblem()));
        } catch (ReaderException e) {
            long line = 1
                    + text.codePoints()
                            .limit(e.getPosition())
                            .filter(c -> c == '\n')
                            .count();
            throw new StartupException(
                    "%s:%d: YAML allows no control characters; save the file as UTF-8".formatted(file, line));
        } catch (YAMLException e) {
            throw new StartupException(file + ": " + e.getMessage(), e);
        }
        return reader.settings;
    }

    private void add(String key, Node node, int depth) {
        if (depth > MAX_DEPTH || ++nodes > MAX_NODES) {
            throw mistake(node, "the file expands beyond %d levels or %d values".formatted(MAX_DEPTH, MAX_NODES));
        }
        switch (node) {
            case MappingNode mapping -> addMapping(key, mapping, depth);
            case SequenceNode list
            when !list.getValue().isEmpty() -> {
                for (int at = 0; at < list.getValue().size(); at++) {
                    add(key + "[" + at + "]", list.getValue().get(at), depth + 1);
                }
            }
            case ScalarNode scalar -> settings.add(new FileSetting(key, scalar.getValue(), parse(scalar), place(node)));
            default -> settings.add(new FileSetting(key, "", "", place(node)));
        }
    }

    private void addMapping(String outer, MappingNode mapping, int depth) {
        Set<String> seen = new HashSet<>();
        for (NodeTuple entry : mapping.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode name)) {
                throw mistake(entry.getKeyNode(), "a key must be plain text");
            }
            if (!seen.add(name.getValue())) {
                throw mistake(name, Problems.quote(name.getValue()) + " is given twice");
            }
            String dot = outer.isEmpty() || name.getValue().startsWith("[") ? "" : ".";
            add(outer + dot + name.getValue(), entry.getValueNode(), depth + 1);
        }
    }

    private Object parse(ScalarNode scalar) {
        try {
            return scalar.getTag().equals(Tag.TIMESTAMP)
                    ? scalar.getValue()
                    : requireNonNullElse(constructObject(scalar), "");
        } catch (NumberFormatException _) {
            return scalar.getValue();
        }
    }

    private String place(Node node) {
        return file + ":" + (node.getStartMark().getLine() + 1);
    }

    private StartupException mistake(Node node, String message) {
        return new StartupException(place(node) + ": " + message);
    }
}
