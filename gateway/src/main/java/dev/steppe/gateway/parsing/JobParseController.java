package dev.steppe.gateway.parsing;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.steppe.gateway.access.SchedulerBackedAuthorizer;
import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.JobFileException;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** Parses here rather than in a scheduler, so that a costly file never competes with the cluster's own work. */
@RestController
class JobParseController {
    /** Twice the heap that a job file at every limit needs. */
    private static final long HEAP_PER_PARSE = 512L * 1024 * 1024;

    private static final Duration QUEUE_TIMEOUT = Duration.ofSeconds(10);

    private final Semaphore parseSlots = new Semaphore(
            Math.clamp(
                    Runtime.getRuntime().maxMemory() / HEAP_PER_PARSE,
                    1,
                    Runtime.getRuntime().availableProcessors()),
            true);

    private final SchedulerBackedAuthorizer authorizer;

    @JsonTypeName("ParseControllerParseRequest")
    record ParseRequest(
            String jobHcl,
            String variables,
            boolean canonicalize,
            @JsonProperty("HCLv1") boolean hcl1) {}

    /** @param problems what a plan of this job was refused for, to be given their lines */
    record JobFileRequest(String jobHcl, String variables, List<String> problems) {}

    JobParseController(SchedulerBackedAuthorizer authorizer) {
        this.authorizer = authorizer;
    }

    @RequestMapping(
            path = "/v1/jobs/parse",
            method = {RequestMethod.POST, RequestMethod.PUT})
    JsonNode parse(@RequestBody ParseRequest request, HttpServletRequest http) throws InterruptedException {
        return inTurn(request, http, options -> {
            try {
                return JobFile.parse(JobFileReading.NAME, request.jobHcl(), options);
            } catch (JobFileException e) {
                throw Refusal.invalid("Failed to parse job: " + e.getMessage());
            }
        });
    }

    /** Also validates the job, and lists the mistakes by line, for an editor. */
    @RequestMapping(
            path = "/v1/steppe/job-file",
            method = {RequestMethod.POST, RequestMethod.PUT})
    JobFileReading check(@RequestBody JobFileRequest request, HttpServletRequest http) throws InterruptedException {
        return inTurn(
                new ParseRequest(request.jobHcl(), request.variables(), false, false),
                http,
                options -> request.problems().isEmpty()
                        ? JobFileReading.of(request.jobHcl(), options)
                        : JobFileReading.locating(request.problems(), request.jobHcl(), options));
    }

    private <T> T inTurn(ParseRequest request, HttpServletRequest http, Function<ParseOptions, T> reader)
            throws InterruptedException {
        authorizer.authorize(http);
        if (request.jobHcl().isBlank()) {
            throw Refusal.invalid("the job file is empty; send its text as JobHCL");
        }
        ParseOptions options = ParseOptions.DEFAULT
                .withCanonicalForm(request.canonicalize())
                .withHcl1(request.hcl1())
                .withMisspellingListener(mistake -> {
                    throw Refusal.invalid("Variables: " + mistake);
                })
                .withVariableFile("Variables", request.variables(), false);
        if (!parseSlots.tryAcquire(QUEUE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new Refusal(Refusal.Kind.OVERLOADED, "too many job files are being parsed; try again shortly");
        }
        try {
            return reader.apply(options);
        } finally {
            parseSlots.release();
        }
    }
}
