package dev.steppe.scheduler.insight.rebalance;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.fleet.rebalance.CancelRebalanceCommand;
import dev.steppe.scheduler.fleet.rebalance.MovableGroup;
import dev.steppe.scheduler.fleet.rebalance.RebalancePlan;
import dev.steppe.scheduler.fleet.rebalance.StartRebalanceCommand;
import dev.steppe.scheduler.insight.sandbox.SimulationConcurrencyLimiter;
import dev.steppe.scheduler.store.schema.rebalance.Rebalance;
import dev.steppe.scheduler.store.schema.rebalance.RebalanceMove;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** The routes behind {@code steppe rebalance}. */
@RestController
final class RebalanceController {
    private static final String PATH = "/v1/steppe/rebalance";

    private final SimulationConcurrencyLimiter limiter;
    private final StateCommandSubmitter commands;

    record RebalanceRequest(boolean dryRun, boolean pack) {}

    RebalanceController(SimulationConcurrencyLimiter limiter, StateCommandSubmitter commands) {
        this.limiter = limiter;
        this.commands = commands;
    }

    @RequestMapping(
            path = PATH,
            method = {POST, PUT})
    RebalanceView start(@RequestBody(required = false) @Nullable JsonNode body, ApiRequest query) {
        // A misspelt DryRun must not start a rebalance.
        Problems problems = new Problems();
        RebalanceRequest request =
                JsonInput.read(body == null ? Json.object() : body, RebalanceRequest.class, problems);
        problems.warnings().forEach(problems::error);
        problems.refuseIfAny("invalid rebalance");
        if (!request.dryRun()) {
            query.rights().requireAnywhere(AclCapability.WRITE_NODES);
        }
        ClusterState state = query.state();
        RebalancePlan plan = limiter.run(budget -> RebalancePlan.of(state, request.pack(), budget::halfSpent));
        if (!request.dryRun() && !plan.moves().isEmpty()) {
            return written(commands.run(new StartRebalanceCommand(plan)), plan.leftAlone(), query);
        }
        Rebalance unstored = new Rebalance(
                "",
                Rebalance.RebalanceStatus.COMPLETE,
                plan.pack(),
                plan.emptiedNodeIds(),
                plan.truncated(),
                Instant.EPOCH,
                Instant.EPOCH,
                0);
        query.setWriteIndex(state.index());
        return RebalanceView.of(state, unstored, plan.moves(), plan.leftAlone(), request.dryRun(), readable(query));
    }

    @GetMapping(PATH)
    RebalanceView latest(ApiRequest query) {
        return stored(query.await(BlockingQueryWatchScope.of(Rebalance.TABLE)), List.of(), query);
    }

    @DeleteMapping(PATH)
    RebalanceView cancel(ApiRequest query) {
        return written(commands.run(new CancelRebalanceCommand()), List.of(), query);
    }

    private static RebalanceView written(ClusterState state, List<MovableGroup> leftAlone, ApiRequest query) {
        query.setWriteIndex(state.index());
        return stored(state, leftAlone, query);
    }

    private static RebalanceView stored(ClusterState state, List<MovableGroup> leftAlone, ApiRequest query) {
        Rebalance latest = Rebalance.latest(state)
                .orElseThrow(() -> new Refusal(ErrorCode.NOT_FOUND, "no rebalance has been started"));
        return RebalanceView.of(
                state, latest, state.rows(RebalanceMove.TABLE).all(), leftAlone, false, readable(query));
    }

    private static Predicate<String> readable(ApiRequest query) {
        return namespace -> query.rights().has(AclCapability.READ_JOB, namespace);
    }
}
