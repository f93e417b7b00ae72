package dev.steppe.agent.hooks.service;

import static dev.steppe.model.catalog.ServiceHealth.CRITICAL;
import static dev.steppe.model.catalog.ServiceHealth.PASSING;
import static dev.steppe.model.catalog.ServiceHealth.PENDING;
import static dev.steppe.model.catalog.ServiceHealth.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.agent.discovery.check.HealthCheckThresholdCounter;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.CheckRestart;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CheckRulesTest {
    private static final Optional<Instant> STARTED = Optional.of(Instant.ofEpochSecond(100));

    private static List<Integer> restarts(boolean ignoresWarnings, ServiceHealth... everyFiveSeconds) {
        CheckRestartDecider rule = new CheckRestartDecider(
                new CheckRestart(2, Duration.ofSeconds(10), ignoresWarnings), Duration.ofSeconds(10));
        return IntStream.range(0, everyFiveSeconds.length)
                .filter(i -> rule.shouldRestart(everyFiveSeconds[i], STARTED, Instant.ofEpochSecond(100 + 5L * i)))
                .mapToObj(i -> 5 * i)
                .toList();
    }

    @Test
    void restartsOnceAfterTheGraceAndEnoughFailuresAnIntervalApart() {
        assertThat(restarts(false, Collections.nCopies(12, CRITICAL).toArray(ServiceHealth[]::new)))
                .containsExactly(20);
        assertThat(restarts(false, CRITICAL, CRITICAL, CRITICAL, PASSING, WARNING, WARNING, WARNING))
                .containsExactly(30);
        assertThat(restarts(true, Collections.nCopies(12, WARNING).toArray(ServiceHealth[]::new)))
                .isEmpty();
    }

    @Test
    void aStatusChangesOnlyAfterEnoughOutcomesInARow() {
        HealthCheckThresholdCounter streak = new HealthCheckThresholdCounter(JsonInput.read(
                Json.bytes(Map.of("SuccessBeforePassing", 2, "FailuresBeforeCritical", 2)), ServiceCheck.class));
        assertThat(Stream.of(PASSING, PASSING, CRITICAL, PASSING, CRITICAL, CRITICAL)
                        .map(streak::add))
                .containsExactly(PENDING, PASSING, PASSING, PASSING, PASSING, CRITICAL);
    }
}
