package dev.steppe.jobspec.internal.mapping;

import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.syntax.HclBody;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** Remembers the block that each JSON object was decoded from. It goes by identity, so an object may be moved or shared. */
public final class SourceMap {
    private record Origin(HclBody.Block block, Function<String, String> keyOfName) {}

    private final IdentityHashMap<JsonNode, Origin> origins = new IdentityHashMap<>();

    void add(JsonNode json, HclBody.Block block, Function<String, String> keyOfName) {
        origins.put(json, new Origin(block, keyOfName));
    }

    public Optional<HclBody.Block> blockOf(JsonNode json) {
        return Optional.ofNullable(origins.get(json)).map(Origin::block);
    }

    /** Where the value at a path of keys and positions was written, or else the nearest block around it. */
    public Optional<SourceSpan> find(JsonNode root, List<Object> path) {
        Optional<SourceSpan> found = blockOf(root).map(HclBody.Block::span);
        JsonNode node = root;
        for (Object step : path) {
            Optional<SourceSpan> item = itemOf(node, step);
            node = child(node, step);
            Optional<SourceSpan> nearer = blockOf(node).map(HclBody.Block::span).or(() -> item);
            found = nearer.isPresent() ? nearer : found;
        }
        return found;
    }

    public static JsonNode child(JsonNode node, Object step) {
        return step instanceof Integer position ? node.path(position) : node.path(step.toString());
    }

    private Optional<SourceSpan> itemOf(JsonNode owner, Object key) {
        return Optional.ofNullable(origins.get(owner))
                .flatMap(origin -> origin.block().body().items().stream()
                        .filter(item -> origin.keyOfName().apply(item.name()).equals(key))
                        .findFirst())
                .map(HclBody.Item::span);
    }
}
