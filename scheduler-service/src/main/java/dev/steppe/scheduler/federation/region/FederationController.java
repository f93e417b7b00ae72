package dev.steppe.scheduler.federation.region;

import dev.steppe.kit.http.RequestBodyReader;
import dev.steppe.model.Refusal;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.federation.rollout.AcceptRegionChangeCommand;
import dev.steppe.scheduler.federation.rollout.RegionPreflightRequest;
import dev.steppe.scheduler.federation.rollout.RegionRolloutProgress;
import dev.steppe.scheduler.store.schema.region.RegionJobChange;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.workload.job.JobWriteResponse;
import dev.steppe.scheduler.workload.job.SubmittedJobParserAndValidator;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * The routes that other regions call, through this region's gateway, with the federation's secret; and the public list
 * of regions.
 */
@RestController
final class FederationController {
    static final String OFFER = FederationClient.ROUTES + "offer";
    static final String ORDER = FederationClient.ROUTES + "order";
    static final String PROGRESS = FederationClient.ROUTES + "progress";
    static final String SHARED = FederationClient.ROUTES + "shared";

    private final FederationClient federation;
    private final SubmittedJobParserAndValidator validator;
    private final StateCommandSubmitter commands;
    private final StateReplica replica;
    private final AuthMethodReplication authMethods;

    FederationController(
            FederationClient federation,
            SubmittedJobParserAndValidator validator,
            StateCommandSubmitter commands,
            StateReplica replica,
            AuthMethodReplication authMethods) {
        this.authMethods = authMethods;
        this.federation = federation;
        this.validator = validator;
        this.commands = commands;
        this.replica = replica;
    }

    @GetMapping("/v1/regions")
    List<String> regions() {
        return Stream.concat(Stream.of(federation.localRegion()), federation.peers().names().stream())
                .sorted()
                .toList();
    }

    /**
     * The preflight of a multi-region change. It also carries the user's token, which must allow submitting the job
     * here.
     */
    @PostMapping(OFFER)
    RegionPreflightRequest.PreflightResponse preflight(HttpServletRequest request, ApiRequest query) {
        RegionPreflightRequest preflight = fromPeer(request, RegionPreflightRequest.class);
        return preflight.check(
                query.state(), query.job(query.text("job")), validator.admission(query, preflight.policyOverride()));
    }

    @PostMapping(ORDER)
    JobWriteResponse acceptChange(HttpServletRequest request) {
        RegionJobChange change = fromPeer(request, RegionJobChange.class);
        if (!change.region().equals(federation.localRegion())) {
            throw Refusal.invalid("this is region " + federation.localRegion() + "; check the sender's --peer-region");
        }
        return commands.run(new AcceptRegionChangeCommand(change));
    }

    @GetMapping(PROGRESS)
    RegionRolloutProgress progress(HttpServletRequest request, ApiRequest query) {
        federation.requirePeer(request);
        return RegionRolloutProgress.of(query.state(), query.job(query.text("job")));
    }

    @GetMapping(SHARED)
    ReplicatedRegionData.ReplicationResponse replicatedData(HttpServletRequest request, ApiRequest query) {
        federation.requirePeer(request);
        return ReplicatedRegionData.since(query.text("since"), query.state(), replica.incarnation(), authMethods);
    }

    private <T> T fromPeer(HttpServletRequest request, Class<T> type) {
        federation.requirePeer(request);
        return Json.MAPPER.readValue(RequestBodyReader.read(request), type);
    }
}
