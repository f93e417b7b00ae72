package dev.steppe.scheduler.fleet.node;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes that list, read, evaluate and purge nodes, and set their eligibility. */
@RestController
final class NodeController {
    private final StateCommandSubmitter commands;

    record EligibilityRequest(Node.@Nullable Eligibility eligibility) {}

    NodeController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/nodes")
    Stream<NodeViews.NodeListStub> list(ApiRequest query) {
        return NodeViews.page(
                ResumableOrderedRows.byKey(
                        query.await(BlockingQueryWatchScope.of(NodeTable.TABLE))
                                .nodes()
                                .rows(),
                        query.prefix()),
                query);
    }

    @GetMapping("/v1/node/{id}")
    NodeViews.NodeView node(@PathVariable String id, ApiRequest query) {
        return NodeViews.full(query.await(BlockingQueryWatchScope.of(NodeTable.TABLE, id))
                .nodes()
                .require(id));
    }

    @RequestMapping(
            path = "/v1/node/{id}/evaluate",
            method = {POST, PUT})
    NodeUpdateAndEvaluationWriter.NodeUpdateResponse evaluate(@PathVariable String id, ApiRequest query) {
        return write(
                tx -> NodeUpdateAndEvaluationWriter.evaluateAll(
                        tx, tx.nodes().require(id).id()),
                query);
    }

    @RequestMapping(
            path = "/v1/node/{id}/eligibility",
            method = {POST, PUT})
    NodeUpdateAndEvaluationWriter.NodeUpdateResponse eligibility(
            @PathVariable String id, @RequestBody EligibilityRequest request, ApiRequest query) {
        Node.Eligibility eligibility = request.eligibility();
        if (eligibility == null) {
            throw Refusal.invalid("Eligibility is missing; it must be eligible or ineligible");
        }
        return write(
                tx -> {
                    if (eligibility == Node.Eligibility.ELIGIBLE) {
                        NodeAvailabilityEvents.requireAvailable(tx.nodes().require(id));
                    }
                    return new SetNodeEligibilityCommand(id, eligibility).decide(tx);
                },
                query);
    }

    @RequestMapping(
            path = "/v1/node/{id}/purge",
            method = {POST, PUT})
    NodeUpdateAndEvaluationWriter.NodeUpdateResponse purge(@PathVariable String id, ApiRequest query) {
        return write(new PurgeNodeCommand(id), query);
    }

    private NodeUpdateAndEvaluationWriter.NodeUpdateResponse write(
            Command<NodeUpdateAndEvaluationWriter.NodeUpdateResponse> command, ApiRequest query) {
        NodeUpdateAndEvaluationWriter.NodeUpdateResponse reply = commands.run(command);
        query.setWriteIndex(reply.index());
        return reply;
    }
}
