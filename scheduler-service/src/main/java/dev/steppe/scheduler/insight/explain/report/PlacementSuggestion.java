package dev.steppe.scheduler.insight.explain.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Withers;
import dev.steppe.model.job.Constraint;
import java.util.Comparator;
import java.util.List;

/**
 * One change that would place all of a group's waiting allocations. The fields that its kind does not use are empty.
 */
@Withers
@JsonTypeName("Suggestion")
public record PlacementSuggestion(
        SuggestionKind kind,
        String text,
        List<SuggestedSize> sizes,
        List<String> nodeIds,
        int count,
        List<Constraint> constraints,
        String datacenter)
        implements PlacementSuggestionBuilder.With {

    public enum SuggestionKind {
        @JsonProperty("make-eligible")
        MAKE_ELIGIBLE,
        @JsonProperty("raise-quota")
        RAISE_QUOTA,
        @JsonProperty("resize")
        RESIZE,
        @JsonProperty("add-datacenter")
        ADD_DATACENTER,
        @JsonProperty("remove-constraints")
        REMOVE_CONSTRAINTS,
        @JsonProperty("add-nodes")
        ADD_NODES,
        @JsonProperty("enable-preemption")
        ENABLE_PREEMPTION
    }

    /** {@code task} is empty for the disk, which belongs to the group, and for a quota's limit. */
    @JsonTypeName("SuggestionSize")
    public record SuggestedSize(String task, String resource, int from, int to) {}

    /** Orders by kind, except that cutting a resource by over a quarter ranks after adding nodes. */
    public static final Comparator<PlacementSuggestion> SMALLEST_FIRST = Comparator.comparing(
                    (PlacementSuggestion it) -> it.cutsDeep() ? SuggestionKind.ADD_NODES : it.kind())
            .thenComparing(PlacementSuggestion::cutsDeep);

    public static PlacementSuggestion of(SuggestionKind kind, String text) {
        return new PlacementSuggestion(kind, text, List.of(), List.of(), 0, List.of(), "");
    }

    private boolean cutsDeep() {
        return sizes.stream().anyMatch(size -> size.to() < size.from() * 0.75);
    }
}
