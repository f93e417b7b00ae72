package dev.steppe.scheduler.api.wire;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.List;
import java.util.Map;

/**
 * An evaluation as the API shows it.
 *
 * @param nodeModifyIndex the index of the change to a node that caused it, or 0
 * @param quotaLimitReached the namespace's quota, if that kept any allocation from being placed
 */
@JsonTypeName("Evaluation")
public record EvaluationView(
        @JsonUnwrapped @JsonIgnoreProperties("FailedTGAllocs")
        Evaluation evaluation,

        Map<String, PlacementMetricsView> failedTgAllocs,
        long nodeModifyIndex,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) String quotaLimitReached) {

    public static EvaluationView of(StateTableReadAccess state, Evaluation evaluation) {
        return of(state, evaluation, evaluation.failedTgAllocs().isEmpty() ? Map.of() : failures(state, evaluation));
    }

    public static EvaluationView of(
            StateTableReadAccess state, Evaluation evaluation, Map<String, PlacementMetricsView> failures) {
        boolean overQuota = evaluation.failedTgAllocs().values().stream()
                .anyMatch(it -> !it.quotaExhausted().isEmpty());
        return new EvaluationView(
                evaluation,
                failures,
                evaluation.nodeId().isEmpty() ? 0 : evaluation.createIndex(),
                overQuota ? state.quotas().nameFor(evaluation.namespace()) : "");
    }

    private static Map<String, PlacementMetricsView> failures(StateTableReadAccess state, Evaluation evaluation) {
        // A blocked evaluation starts with the failures of the one that created it.
        Evaluation searched = evaluation.createIndex() == evaluation.modifyIndex()
                ? state.evaluations().find(evaluation.previousEval()).orElse(evaluation)
                : evaluation;
        List<TaskGroup> groups = state.jobs()
                .stored(evaluation.jobKey())
                .flatMap(job -> job.history().stream()
                        .filter(version -> version.index() <= evaluation.modifyIndex())
                        .findFirst())
                .map(version -> state.releases()
                        .spec(evaluation.jobKey(), version.release())
                        .taskGroups())
                .orElse(List.of());
        return PlacementMetricsView.ofFailures(
                evaluation.failedTgAllocs(), groups, PlacementMetricsView.sinceDue(searched, evaluation.modifyTime()));
    }
}
