package dev.steppe.scheduler.workload.restart;

import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.RestartTurnRequest;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.allocation.RestartTurn;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The route on which agents ask for their allocations' turns to restart. */
@RestController
final class RestartTurnController {
    private final StateCommandSubmitter commands;

    RestartTurnController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @PostMapping("/internal/v1/node/{id}/restart-turn")
    RestartTurnRequest.Reply decide(@PathVariable String id, @RequestBody RestartTurnRequest request, ApiRequest call) {
        if (request.step() == null) {
            throw Refusal.invalid("a request for a turn to restart needs a Step");
        }
        Allocation allocation = RestartTurnCommand.requireOwn(call.state(), id, request.allocationId());
        call.await(RestartTurn.scopeOf(allocation.job()));
        return commands.run(new RestartTurnCommand(id, request));
    }
}
