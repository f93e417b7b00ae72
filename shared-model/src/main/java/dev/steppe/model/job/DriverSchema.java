package dev.steppe.model.job;

import dev.steppe.model.Problems;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a plug-in driver declares of itself, and its node publishes. It is plain data, with no patterns and no messages,
 * since the schedulers cannot trust a node.
 *
 * @param features what the driver honours besides its own keys; a task that asks for more is refused
 * @param keys those of a task's {@code config}
 */
public record DriverSchema(Isolation isolation, List<Feature> features, List<Key> keys) {
    public static final int MAX_PER_NODE = 32;
    public static final int MAX_KEYS = 256;

    private static final String WORD = "[A-Za-z][\\w-]{0,63}";
    private static final Pattern NAME = Pattern.compile(WORD);
    private static final Pattern PATH = Pattern.compile(WORD + "(\\." + WORD + "){0,3}");

    /** The keys of these drivers are part of this module, so their jobs are valid while no node has them. */
    private static final Set<String> BUILT_IN = Set.of("docker", "exec", "java", "podman", "raw_exec");

    public enum Isolation {
        /** The task sees the node's files, so a command in it is a command on the node. */
        NONE,
        /** The task has its own root, with its directories as {@code /alloc}, {@code /local} and {@code /secrets}. */
        FILES,
        /** As {@link #FILES}, in an image that brings its own {@code PATH}. It gets none of the agent's variables. */
        IMAGE
    }

    public enum Feature {
        /** The task's {@code user}. */
        USER,
        MOUNTS,
        DEVICES,
        NETWORK_NAMESPACE,
        RESOLVER
    }

    public enum ValueType {
        STRING,
        INTEGER,
        BOOLEAN,
        STRING_LIST,
        STRING_MAP,
        /** Has keys of its own. A driver gets it as one map, or as a list of maps. */
        BLOCK
    }

    /** @param path a name, or {@code block.name} for a key of a block */
    public record Key(String path, ValueType type, boolean required) {
        public static Key required(String path, ValueType type) {
            return new Key(path, type, true);
        }

        public static Key optional(String path, ValueType type) {
            return new Key(path, type, false);
        }

        /** The path of the block that holds this key, or nothing. */
        public String block() {
            return path.substring(0, Math.max(0, path.lastIndexOf('.')));
        }
    }

    public static boolean isBuiltIn(String driver) {
        return BUILT_IN.contains(driver);
    }

    /** Checks the schema itself, and the name that it is declared under. */
    public void check(String driver, Problems here) {
        here.require(NAME.matcher(driver).matches(), "Name", "must be a letter, then up to 63 letters, digits, _ or -");
        here.require(isolation != null, "Isolation", "is missing");
        here.require(features.size() <= Feature.values().length, "Features", "names one twice");
        if (keys.size() > MAX_KEYS) {
            here.at("Keys").error("a driver can have at most " + MAX_KEYS);
            return;
        }
        Map<String, ValueType> earlier = new HashMap<>();
        here.each("Keys", keys, (key, at) -> {
            if (key == null || key.type() == null || !PATH.matcher(key.path()).matches()) {
                at.error("needs a type, and a path of one to four plain names with dots between");
            } else if (!key.block().isEmpty() && earlier.get(key.block()) != ValueType.BLOCK) {
                at.error("must follow the block " + Problems.quote(key.block()));
            } else if (earlier.put(key.path(), key.type()) != null) {
                at.error(Problems.quote(key.path()) + " is declared twice");
            }
        });
    }
}
