package dev.steppe.model.job;

import dev.steppe.model.json.Default;
import java.util.List;
import java.util.Map;

public record Multiregion(@Default("{}") Strategy strategy, List<Region> regions) {
    public record Strategy(int maxParallel, String onFailure) {}

    public record Region(
            String name,
            @Default("1") int count,
            List<String> datacenters,
            String nodePool,
            Map<String, String> meta) {}
}
