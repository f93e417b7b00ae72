package dev.steppe.scheduler.fleet.drain;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.fleet.node.NodeUpdateAndEvaluationWriter;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The route that starts, changes and cancels a node's drain. */
@RestController
final class DrainController {
    private final StateCommandSubmitter commands;

    @JsonTypeName("DrainControllerRequest")
    record DrainRequest(
            String nodeId, DrainNodeCommand.@Nullable Spec drainSpec, boolean markEligible, Map<String, String> meta) {}

    DrainController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @RequestMapping(
            path = "/v1/node/{id}/drain",
            method = {POST, PUT})
    NodeUpdateAndEvaluationWriter.NodeUpdateResponse drain(
            @PathVariable String id, @RequestBody DrainRequest body, ApiRequest query) {
        NodeUpdateAndEvaluationWriter.NodeUpdateResponse reply = commands.run(new DrainNodeCommand(
                id,
                body.drainSpec(),
                body.markEligible(),
                body.meta(),
                query.rights().accessorId()));
        query.setWriteIndex(reply.index());
        return reply;
    }
}
