package dev.steppe.scheduler.workload.launch;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.model.Ids;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.ParameterizedJob;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.policy.SubmitPolicyEnforcer;
import java.util.Base64;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes a child of a parameterized job, and evaluates it unless it has to wait.
 *
 * @param payload base64, or empty
 * @param idempotencyToken if an existing child was dispatched with it, that child is the reply
 */
public record DispatchJobCommand(
        JobKey key,
        String payload,
        Map<String, String> meta,
        String idPrefix,
        String idempotencyToken,
        SubmitPolicyEnforcer enforcer)
        implements Command<DispatchJobCommand.Dispatched> {
    private static final int PAYLOAD_BYTES = 64 * 1024;
    private static final int META_BYTES = 1024 * 1024;

    @JsonTypeName("DispatchJobDispatched")
    public record Dispatched(
            String dispatchedJobId,
            String evalId,
            long evalCreateIndex,
            long jobCreateIndex,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) String warnings,
            long index,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean waiting) {}

    public DispatchJobCommand {
        Problems problems = new Problems();
        checkPayload(payload, problems.at("Payload"));
        problems.require(Json.bytes(meta).length <= META_BYTES, "Meta", "is larger than " + META_BYTES + " bytes");
        problems.require(
                idPrefix.matches("[^/\\p{Cc}\\p{Cs} ]{0,128}"),
                "IdPrefixTemplate",
                "becomes part of a job's ID: at most 128 characters, with no space, slash or control character");
        problems.require(
                idempotencyToken.length() <= Limits.NAME_LENGTH,
                "idempotency_token",
                "is longer than " + Limits.NAME_LENGTH + " characters");
        problems.refuseIfAny("invalid dispatch");
    }

    public DispatchJobCommand(
            JobKey key, String payload, Map<String, String> meta, String idPrefix, String idempotencyToken) {
        this(key, payload, meta, idPrefix, idempotencyToken, SubmitPolicyEnforcer.CLUSTER);
    }

    @Override
    public Dispatched decide(Transaction tx) {
        enforcer.checkRegistrationAllowed(tx);
        Job parent = tx.jobs().require(key);
        if (!CronSchedule.awaitsDispatch(parent)) {
            throw Refusal.invalid("job " + Problems.quote(key) + " is not a parameterized job");
        }
        if (parent.stop()) {
            throw Refusal.invalid("job " + Problems.quote(key) + " is stopped; run it again before dispatching it");
        }
        checkAgainst(requireNonNull(parent.parameterizedJob()));
        return findByIdempotencyToken(tx).orElseGet(() -> dispatch(tx, parent));
    }

    @Override
    public boolean sheddable() {
        return true;
    }

    private Optional<Dispatched> findByIdempotencyToken(StateTableReadAccess state) {
        if (idempotencyToken.isEmpty()) {
            return Optional.empty();
        }
        return state.releases()
                .dispatchedWith(key, idempotencyToken)
                .flatMap(child -> state.jobs().stored(child).stream())
                .filter(child ->
                        state.jobs().specOf(child).dispatchIdempotencyToken().equals(idempotencyToken))
                .findFirst()
                .map(child -> new Dispatched(
                        child.key().id(), "", 0, child.createIndex(), "", child.modifyIndex(), child.waiting()));
    }

    private Dispatched dispatch(Transaction tx, Job parent) {
        String idStem = key.id() + "/dispatch-" + (idPrefix.isEmpty() ? "" : idPrefix + "-")
                + tx.now().getEpochSecond();
        String id = Stream.generate(() -> idStem + "-" + Ids.shorten(tx.newId()))
                .filter(free ->
                        tx.jobs().stored(new JobKey(key.namespace(), free)).isEmpty())
                .findFirst()
                .orElseThrow();
        Map<String, String> merged = new TreeMap<>(parent.meta());
        merged.putAll(meta);
        Job wanted = ChildJobFactory.of(parent, id)
                .with()
                .dispatched(true)
                .dispatchIdempotencyToken(idempotencyToken)
                .payload(payload)
                .meta(Collections.unmodifiableMap(merged))
                .build();
        Problems problems = new Problems();
        enforcer.checkPolicies(tx, key.namespace(), () -> wanted, problems);
        JobWriteResponse response = ChildJobFactory.launch(tx, wanted, Trigger.JOB_REGISTER);
        return new Dispatched(
                id,
                response.evalId(),
                response.evalCreateIndex(),
                tx.index(),
                problems.warningText(),
                tx.index(),
                response.waiting());
    }

    private void checkAgainst(ParameterizedJob parameters) {
        Problems problems = new Problems();
        problems.require(
                parameters.payload() != ParameterizedJob.Payload.REQUIRED || !payload.isEmpty(),
                "Payload",
                "the job requires a payload, and none was provided");
        problems.require(
                parameters.payload() != ParameterizedJob.Payload.FORBIDDEN || payload.isEmpty(),
                "Payload",
                "a payload was provided, but is forbidden by the job");
        Set<String> permitted = new HashSet<>(parameters.metaRequired());
        permitted.addAll(parameters.metaOptional());
        List<String> missing = parameters.metaRequired().stream()
                .filter(name -> !meta.containsKey(name))
                .toList();
        List<String> extra =
                meta.keySet().stream().filter(name -> !permitted.contains(name)).toList();
        problems.require(missing.isEmpty(), "Meta", "did not provide required meta keys: " + Problems.quote(missing));
        problems.require(extra.isEmpty(), "Meta", "included unpermitted metadata keys: " + Problems.quote(extra));
        problems.refuseIfAny("invalid dispatch");
    }

    private static void checkPayload(String payload, Problems here) {
        try {
            int size = Base64.getDecoder().decode(payload).length;
            if (size > PAYLOAD_BYTES) {
                here.error("the payload exceeds maximum size; " + size + " > " + PAYLOAD_BYTES + " bytes");
            }
        } catch (IllegalArgumentException e) {
            here.error("the payload must be base64");
        }
    }
}
