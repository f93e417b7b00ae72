package dev.steppe.scheduler.discovery.kv;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.scheduler.api.ConsulRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.discovery.kv.KeyOperation.Verb;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** Consul's {@code /v1/txn}, for keys. */
@RestController
final class KeyTransactionController {
    private final StateCommandSubmitter commands;

    record StepRequest(@Nullable KeyRequest kv, JsonNode node, JsonNode service, JsonNode check) {}

    /** The numbers are unsigned, and may not fit a long. */
    record KeyRequest(String verb, String key, String value, JsonNode flags, JsonNode index, String session) {}

    record Outcome(
            @Nullable Stream<Map<String, KeyValuePair>> results,
            @Nullable List<KeyTransactionCommand.StepError> errors) {}

    KeyTransactionController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @PutMapping(ConsulRequest.ROUTES + "/txn")
    ResponseEntity<Outcome> apply(ConsulRequest call) {
        call.rights().requireAnywhere(AclCapability.READ_KEY);
        call.refuseUnknownDatacenter();
        JsonNode body = Json.parse(call.body());
        if (!body.isArray()) {
            throw Refusal.invalid(
                    "a transaction is a list of operations, such as [{\"KV\": {\"Verb\": \"get\", \"Key\": \"a\"}}]");
        }
        if (body.size() > KeyTransactionCommand.MAX_STEPS) {
            throw new Refusal(
                    Refusal.Kind.TOO_LARGE,
                    "Transaction contains too many operations (%d > %d)"
                            .formatted(body.size(), KeyTransactionCommand.MAX_STEPS));
        }
        List<KeyOperation> steps =
                body.valueStream().map(KeyTransactionController::parse).toList();
        steps.forEach(step -> step.authorize(call.rights()));
        call.api()
                .audit("keys", steps.stream().map(KeyOperation::key).distinct().collect(Collectors.joining(" ")));
        try {
            Stream<Map<String, KeyValuePair>> results = commands.run(new KeyTransactionCommand(steps)).stream()
                    .flatMap(shown -> shown)
                    .filter(pair -> call.rights().has(AclCapability.READ_KEY, pair.key()))
                    .map(pair -> Map.of("KV", pair));
            return ResponseEntity.ok(new Outcome(results, null));
        } catch (KeyTransactionCommand.RolledBackException e) {
            return ResponseEntity.status(HttpStatus.CONFLICT).body(new Outcome(null, e.errors));
        }
    }

    private static KeyOperation parse(JsonNode json) {
        Problems problems = new Problems();
        StepRequest step = JsonInput.read(json, StepRequest.class, problems);
        problems.refuseIfAny("invalid operation");
        if (Stream.of(step.node(), step.service(), step.check()).anyMatch(JsonNode::isObject)) {
            throw new Refusal(
                    Refusal.Kind.UNSUPPORTED,
                    "Node, Service and Check operations in /v1/txn are not supported: use /v1/catalog/register");
        }
        KeyRequest request = step.kv();
        if (request == null) {
            throw Refusal.invalid("each operation needs a KV object");
        }
        List<String> verbs = Stream.of(Verb.values()).map(Verb::wireName).toList();
        if (!verbs.contains(request.verb())) {
            throw Refusal.invalid(
                    "unknown KV verb " + Problems.quote(request.verb()) + "; use one of " + String.join(", ", verbs));
        }
        return new KeyOperation(
                Verb.values()[verbs.indexOf(request.verb())],
                request.key(),
                KeyOperation.encode(decode(request)),
                KeyOperation.unsigned("Flags", request.flags().toString()),
                KeyOperation.unsigned("Index", request.index().toString()),
                request.session());
    }

    /** Line breaks are allowed, since the {@code base64} command makes them. */
    private static byte[] decode(KeyRequest request) {
        try {
            return Base64.getDecoder().decode(request.value().replaceAll("[\\r\\n]", ""));
        } catch (IllegalArgumentException _) {
            throw Refusal.invalid("the Value of " + Problems.quote(request.key()) + " must be in base64");
        }
    }
}
