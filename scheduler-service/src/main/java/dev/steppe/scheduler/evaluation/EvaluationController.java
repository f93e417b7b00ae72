package dev.steppe.scheduler.evaluation;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ListFilterExpressions;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.api.wire.EvaluationView;
import dev.steppe.scheduler.store.schema.allocation.EvaluationTable;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
final class EvaluationController {
    private final StateCommandSubmitter commands;

    record Count(long count) {}

    record WithRelated(@JsonUnwrapped EvaluationView evaluation, List<Evaluation> relatedEvals) {}

    record Deletion(List<String> evalIds, String filter) {}

    EvaluationController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/evaluations")
    Stream<EvaluationView> list(ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(EvaluationTable.TABLE));
        return query.page(selected(state, query), it -> EvaluationView.of(state, it));
    }

    @GetMapping("/v1/evaluations/count")
    Count count(ApiRequest query) {
        ResumableOrderedRows<Evaluation> selected =
                selected(query.await(BlockingQueryWatchScope.of(EvaluationTable.TABLE)), query);
        return new Count(selected.walk()
                .from("", false)
                .filter(query.throttled(selected.shown()))
                .filter(ListFilterExpressions.matcher(query.text("filter")))
                .count());
    }

    @GetMapping("/v1/evaluation/{id}")
    Object evaluation(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.await(BlockingQueryWatchScope.of(EvaluationTable.TABLE, id));
        EvaluationView view = EvaluationView.of(state, state.evaluations().require(id));
        return query.flag("related") ? new WithRelated(view, relatedTo(view.evaluation(), state.evaluations())) : view;
    }

    @GetMapping("/v1/job/{id}/evaluations")
    Stream<EvaluationView> ofJob(@PathVariable String id, ApiRequest query) {
        ClusterState state = query.await(EvaluationTable.scopeOfJob(query.job(id)));
        return query.scan(state.evaluations().ofJob(query.job(id))).map(it -> EvaluationView.of(state, it));
    }

    @DeleteMapping("/v1/evaluations")
    Count delete(@RequestBody Deletion request, ApiRequest query) {
        if (request.evalIds().isEmpty() == request.filter().isEmpty()) {
            throw Refusal.invalid("evals must be deleted by either ID or filter");
        }
        if (request.evalIds().size() > DeleteEvaluationsCommand.MAX_IDS) {
            throw Refusal.invalid(
                    "at most " + DeleteEvaluationsCommand.MAX_IDS + " evals can be deleted by ID at once");
        }
        ClusterState state = query.state();
        DeleteEvaluationsCommand.requirePaused(state);
        List<String> ids = request.filter().isEmpty()
                ? request.evalIds()
                : state.evaluations().all().stream()
                        .filter(ListFilterExpressions.matcher(request.filter()))
                        .filter(evaluation -> !DeleteEvaluationsCommand.hasLiveAllocations(state, evaluation))
                        .map(Evaluation::id)
                        .toList();
        return new Count(ids.stream()
                .gather(Gatherers.windowFixed(DeleteEvaluationsCommand.MAX_IDS))
                .mapToLong(batch -> commands.run(new DeleteEvaluationsCommand(batch)))
                .sum());
    }

    private static ResumableOrderedRows<Evaluation> selected(ClusterState state, ApiRequest query) {
        EvaluationTable evaluations = state.evaluations();
        String status = query.text("status");
        String job = query.text("job");
        String prefix = query.prefix();
        Collection<Evaluation> candidates = switch (status) {
            case "pending" -> evaluations.pending();
            case "blocked" -> evaluations.blocked();
            default ->
                job.isEmpty() || query.namespace().equals(ApiRequest.ALL_NAMESPACES)
                        ? null
                        : evaluations.ofJob(query.job(job));
        };
        ResumableOrderedRows<Evaluation> found = candidates == null
                ? ResumableOrderedRows.byCreation(evaluations.rows(), prefix, query::selectsNamespace)
                : ResumableOrderedRows.sortedByCreation(
                        evaluations.rows(),
                        prefix,
                        query.scan(candidates).filter(it -> query.selectsNamespace(it.namespace())));
        return found.where(it -> (job.isEmpty() || it.jobId().equals(job))
                && (status.isEmpty() || Json.name(it.status()).equals(status)));
    }

    /** The evaluations that can be reached through previous, next and blocked links. */
    private static List<Evaluation> relatedTo(Evaluation first, EvaluationTable evaluations) {
        List<Evaluation> found = new ArrayList<>(List.of(first));
        Set<String> seen = new HashSet<>(Set.of(first.id()));
        for (int next = 0; next < found.size(); next++) {
            Evaluation it = found.get(next);
            Stream.of(it.previousEval(), it.nextEval(), it.blockedEval())
                    .filter(seen::add)
                    .forEach(id -> evaluations.find(id).ifPresent(found::add));
        }
        return found.subList(1, found.size());
    }
}
