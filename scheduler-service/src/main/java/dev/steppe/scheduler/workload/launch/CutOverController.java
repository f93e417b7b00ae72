package dev.steppe.scheduler.workload.launch;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.store.schema.job.OpenCutOver;
import dev.steppe.scheduler.store.writer.StateCommandSubmitter;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes with which {@code steppe cut-over} brackets the time in which a job runs on neither cluster. */
@RestController
final class CutOverController {
    private final StateCommandSubmitter commands;

    record CutOverView(Instant began, boolean back) {}

    record BeginCutOver(boolean back) {}

    record EndCutOver(@Nullable Instant until, List<Long> launchedElsewhere, boolean launch) {}

    CutOverController(StateCommandSubmitter commands) {
        this.commands = commands;
    }

    @GetMapping("/v1/steppe/job/{id}/cut-over")
    CutOverView read(@PathVariable String id, ApiRequest query) {
        return OpenCutOver.of(query.state(), query.job(id))
                .map(open -> new CutOverView(open.began(), open.back()))
                .orElseThrow(() -> Refusal.notFound("cut-over of job", query.job(id)));
    }

    /** A cut-over that is open already keeps its beginning. */
    @RequestMapping(
            path = "/v1/steppe/job/{id}/cut-over",
            method = {POST, PUT})
    CutOverView begin(@PathVariable String id, @RequestBody BeginCutOver request, ApiRequest query) {
        JobKey key = query.job(id);
        OpenCutOver open = commands.run(tx -> {
            tx.jobs().requireStored(key);
            return OpenCutOver.of(tx, key)
                    .orElseGet(() -> tx.put(new OpenCutOver(key, tx.now(), request.back(), tx.index())));
        });
        query.setWriteIndex(open.index());
        return new CutOverView(open.began(), open.back());
    }

    @RequestMapping(
            path = "/v1/steppe/job/{id}/cut-over/end",
            method = {POST, PUT})
    EndCutOverCommand.CutOverEnded end(@PathVariable String id, @RequestBody EndCutOver request, ApiRequest query) {
        if (request.until() == null) {
            throw Refusal.invalid("Until is missing; give the time at which a cluster took the job up again");
        }
        EndCutOverCommand.CutOverEnded ended = commands.run(new EndCutOverCommand(
                query.job(id), request.until(), Set.copyOf(request.launchedElsewhere()), request.launch()));
        query.setWriteIndex(ended.index());
        return ended;
    }
}
