package dev.steppe.model.job;

import dev.steppe.model.Problems;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Who may use a volume at the same time. A mode counts allocations. */
public enum AccessMode {
    SINGLE_NODE_READER_ONLY(true, 0),
    SINGLE_NODE_WRITER(true, 1),
    SINGLE_NODE_SINGLE_WRITER(true, 1),
    SINGLE_NODE_MULTI_WRITER(true, Integer.MAX_VALUE),
    MULTI_NODE_READER_ONLY(false, 0),
    MULTI_NODE_SINGLE_WRITER(false, 1),
    MULTI_NODE_MULTI_WRITER(false, Integer.MAX_VALUE);

    private final boolean singleNode;
    private final int maxWriters;
    private final String spelling;

    AccessMode(boolean singleNode, int maxWriters) {
        this.singleNode = singleNode;
        this.maxWriters = maxWriters;
        this.spelling = name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public static Optional<AccessMode> spelt(String text) {
        return Stream.of(values()).filter(it -> it.spelling.equals(text)).findFirst();
    }

    public static void check(String text, Problems here) {
        if (spelt(text).isEmpty()) {
            here.error("must be one of %s, but is %s"
                    .formatted(Stream.of(values()).map(AccessMode::spelling).toList(), Problems.quote(text)));
        }
    }

    /** As files have it: {@code single-node-writer}. */
    public String spelling() {
        return spelling;
    }

    public boolean singleNode() {
        return singleNode;
    }

    public int maxWriters() {
        return maxWriters;
    }
}
