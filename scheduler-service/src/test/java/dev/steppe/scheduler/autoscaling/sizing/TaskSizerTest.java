package dev.steppe.scheduler.autoscaling.sizing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.ParseOptions;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.usage.UsageHistogram;
import dev.steppe.model.protocol.usage.UsagePeriod;
import dev.steppe.scheduler.store.schema.usage.UsageHistory;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskSizerTest {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final Duration STEP = Duration.ofMinutes(5);

    /** Semicolons stand for line breaks. */
    static Job job(String id, String inJob, String inTask) {
        String text = """
                job '%s' {; %s
                  group 'web' {
                    count = 4
                    task 'main' {
                      driver = 'raw_exec'
                      config { command = '/bin/true' }
                      %s
                    }
                  }
                }
                """.formatted(id, inJob, inTask);
        Problems problems = new Problems();
        Job job = JobReader.read(
                JobFile.parse("shop.hcl", text.replace('\'', '"').replace(';', '\n'), ParseOptions.DEFAULT), problems);
        problems.refuseIfAny("invalid job");
        return job;
    }

    /** The task uses 100 MHz and 200 MB, but 2,000 MHz and 400 MB for a fiftieth of the time. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            25 |   0 | cpu = 1000; memory = 2048 | ``                                  | lower 140, lower 480 | the peak is 400 MB, plus 20%
            25 |   0 | cpu = 50; memory = 256    | ``                                  | raise 140, raise 480 | p95 is
            25 |   0 | cpu = 150; memory = 512   | ``                                  | keep 150, keep 512   | ``
            23 |   0 | cpu = 1000; memory = 2048 | ``                                  | too-little-history 1000, too-little-history 2048 | too little history: watched for 23h0m0s of the 24h0m0s needed
             0 | 256 | cpu = 1000; memory = 256  | ``                                  | too-little-history 1000, raise 390 | killed for memory once at up to 256 MB
             1 | 256 | cpu = 1000; memory = 2048 | ``                                  | too-little-history 1000, too-little-history 2048 | ``
            25 | 450 | cpu = 1000; memory = 2048 | ``                                  | lower 140, lower 680 | killed for memory
            25 | 500 | cpu = 140; memory = 500   | scaling 'mem' { max = 520 }         | keep 140, raise 520  | its scaling block's max is 520 MB
            25 |   0 | cpu = 1000; memory = 2048 | scaling 'cpu' { min = 500 }         | lower 500, lower 480 | its scaling block's min is 500 MHz
            25 |   0 | cpu = 1000; memory = 2048 | scaling 'mem' { enabled = false }   | lower 140, disabled 2048 | disabled
            25 |   0 | cores = 1; memory = 2048  | ``                                  | lower 480            | ``
            25 |   0 | cpu = 1000; memory = 480  | scaling 'cpu' {; policy {; check 'a' {; strategy 'app-sizing-percentile' { percentile = '99' }; }; }; } | raise 2400, keep 480 | p99
            25 |   0 | cpu = 1000; memory = 480  | scaling 'cpu' {; policy {; check 'a' {; strategy 'app-sizing-avg' {}; }; }; } | lower 170, keep 480 | the mean
            """)
    void aSizeFollowsTheHistoryWithinTheTasksBounds(
            int hours, int killedAtMb, String resources, String scaling, String expected, String reason) {
        UsageHistory history = history(hours);
        if (killedAtMb > 0) {
            history = history.plus(UsageHistory.of(UsagePeriod.ofKill(START, killedAtMb), STEP), START);
        }
        UsageHistory given = history;

        List<SizeProposal> proposals = new TaskSizer(Duration.ofHours(24))
                .propose(job("shop", "", "resources {; " + resources + "; };" + scaling), _ -> given);

        assertThat(proposals.stream().map(it -> Json.name(it.verdict()) + " " + it.value()))
                .containsExactly(expected.split(", "));
        assertThat(proposals).anyMatch(it -> it.reason().contains(reason));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            scaling 'cpu' {; min = 200; max = 100; }  | between 200 and
            scaling 'mem' { max = 5 }                 | between 10 and
            scaling 'mem' { min = -1 }                | cannot be negative
            scaling 'cpu' {}; scaling 'CPU' {}        | one scaling block for CPU
            """)
    void boundsThatNoSizeFitsAreRefused(String scaling, String cause) {
        assertThatThrownBy(() -> job("shop", "", scaling)).hasMessageContaining(cause);
    }

    @Test
    void aMonthOfHistoryIsAWeekInAFewKilobytes() {
        UsageHistory history = history(30 * 24);

        assertThat(history.days()).hasSize(8);
        assertThat(history.points())
                .hasSizeBetween(60, 68)
                .isSortedAccordingTo(Comparator.comparing(UsageHistory.Point::time));
        assertThat(history.points().get(1).memoryMean()).isBetween(200.0, 210.0);
        assertThat(Json.bytes(history).length).isLessThan(16_000);
    }

    @Test
    void aPercentileIsNeverTooLowAndAtMostATenthTooHigh() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            int[] samples = random.ints(100, 0, 2 << random.nextInt(20)).toArray();
            UsageHistogram merged = Arrays.stream(samples)
                    .mapToObj(it -> UsageHistogram.of(it, 10))
                    .reduce(UsageHistogram.EMPTY, UsageHistogram::plus);
            Arrays.sort(samples);
            int percent = 1 + random.nextInt(100);

            assertThat(merged.percentile(percent))
                    .isBetween(samples[percent - 1], (int) (samples[percent - 1] * 1.1) + 2);
            assertThat(merged.percentile(100)).isEqualTo(samples[99]);
            assertThat(merged.isWellFormed()).isTrue();
        }
    }

    private static UsageHistory history(int hours) {
        UsageHistory history = UsageHistory.EMPTY;
        for (int step = 0; step < hours * 12; step++) {
            Instant from = START.plus(STEP.multipliedBy(step));
            boolean busy = step % 50 == 0;
            UsagePeriod window = UsagePeriod.ofSample(from, from.plus(STEP), busy ? 2000 : 100, busy ? 400 : 200);
            history = history.plus(UsageHistory.of(window, STEP), from);
        }
        return history;
    }
}
