package dev.steppe.scheduler.insight.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.TaskEvent;
import dev.steppe.model.allocation.TaskState;
import dev.steppe.model.allocation.TemplateWait;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.insight.explain.report.JobProblem.ProblemKind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each story is a task's events, a second apart unless a number says how many pass. No message says anything. */
class TaskProblemFinderTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PENDING | Received,variable                                        | MISSING_VARIABLE
            PENDING | Received,variable,Alloc Unhealthy                        | MISSING_VARIABLE
            PENDING | Received,variable,permission                             | DENIED_READ
            PENDING | Received,scheduler                                       | TEMPLATE_WAITING
            PENDING | Received,Template                                        | TEMPLATE_WAITING
            PENDING | Received,Identity                                        | TEMPLATE_WAITING
            PENDING | Received,Vault                                           | TEMPLATE_WAITING
            PENDING | Received,variable,Driver                                 |
            RUNNING | Received,variable,Started                                |
            PENDING | Failed Artifact Download,backoff,Downloading Artifacts   | DOWNLOAD_FAILED
            RUNNING | Failed Artifact Download,backoff,Started                 |
            DEAD    | Driver,Driver Failure,Not Restarting                     | DRIVER_FAILED
            DEAD    | Setup Failure,Not Restarting                             | SETUP_FAILED
            PENDING | Started,crash,backoff                                    | CRASHING
            PENDING | Started,exit,backoff                                     | CRASHING
            DEAD    | Started,crash,Not Restarting                             | CRASHING
            RUNNING | Started,crash,backoff,Started                            | CRASHING
            RUNNING | Started,crash,backoff,Started,10                         |
            RUNNING | Started,crash,backoff,Started,30,crash,backoff,Started,40 | CRASHING
            RUNNING | Started,crash,backoff,Started,30,crash,backoff,Started,70 |
            RUNNING | Started,Restart Signaled,Killing,crash,restart,Started   |
            RUNNING | Started,exit,Restart Signaled,restart,Started            |
            PENDING | Started,Restart Signaled,Killing,crash,backoff           | FAILING_CHECKS
            DEAD    | Started,Killing,crash,Killed                             | FAILED
            """)
    void aTasksProblemFollowsFromTheTypesOfItsEvents(TaskState.Phase phase, String story, ProblemKind expected) {
        Instant now = Instant.EPOCH;
        Instant started = null;
        List<TaskEvent> events = new ArrayList<>();
        for (String word : story.split(",", -1)) {
            boolean pause = word.matches("\\d+");
            now = now.plusSeconds(pause ? Integer.parseInt(word) : 1);
            started = word.equals("Started") ? now : started;
            if (!pause) {
                events.add(event(word, now));
            }
        }
        TaskState task = new TaskState(phase, phase == TaskState.Phase.DEAD, 0, started, null, null, events);

        Optional<JobProblem> found = new TaskProblemFinder("main", task, Duration.ofSeconds(10), now).find();

        assertThat(found.map(JobProblem::kind)).isEqualTo(Optional.ofNullable(expected));
    }

    private static TaskEvent event(String word, Instant time) {
        TaskEvent plain = TaskEvent.of(word, time, "words");
        return switch (word) {
            case "variable" -> plain.withType("Template").withDetails(TemplateWait.VARIABLE.details());
            case "permission" -> plain.withType("Template").withDetails(TemplateWait.PERMISSION.details());
            case "scheduler" -> plain.withType("Template").withDetails(TemplateWait.SCHEDULER.details());
            case "crash" -> plain.withType("Terminated").withExitCode(3);
            case "exit" -> plain.withType("Terminated");
            case "backoff" -> plain.withType("Restarting").withDetails(Map.of("start_delay", "15000000000"));
            case "restart" -> plain.withType("Restarting").withDetails(Map.of("start_delay", "0"));
            default -> plain;
        };
    }
}
