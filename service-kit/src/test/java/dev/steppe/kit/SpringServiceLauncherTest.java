package dev.steppe.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.SampleService.SampleSettings;
import dev.steppe.kit.settings.SettingsBinder;
import dev.steppe.kit.settings.StartupException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpringServiceLauncherTest {
    @Test
    void flagsBindToTypedSettingsAndBeatTheFile(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("a.yaml"), "steppe:\n  patience: 1h30m\n  data-dir: lost\n");
        String flags =
                "--data-dir=a${b} --peers http://a:1,http://b:2 --peers http://c:3 --meta a.B=c=d --loud --config ";

        try (RunningService service = SampleService.SERVICE.start((flags + file).split(" "))) {
            assertThat(service.bean(SampleSettings.class))
                    .isEqualTo(new SampleSettings(
                            Path.of("a${b}"),
                            Duration.ofMinutes(90),
                            Stream.of("http://a:1", "http://b:2", "http://c:3")
                                    .map(URI::create)
                                    .toList(),
                            Map.of("a.B", "c=d"),
                            true));
            assertThat(service.uri().getHost()).isEqualTo("127.0.0.1");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--prot 1 | unknown flag \"--prot\"; did you mean \"--port\"?",
                "--port | --port needs a value",
                "--port many | must be a whole number, but is \"many\"",
                "--port 70000 | between 0 and 65535",
                "--patience soon | must be a duration",
                "--meta rack | takes KEY=VALUE",
                "--log-level chatty | must be one of",
                "--config missing.yaml | does not exist",
                "extra | unexpected argument"
            })
    void aMistakenFlagIsExplained(String args, String words) {
        assertThatThrownBy(() -> SampleService.SERVICE.start(args.split(" ")))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining(words);
    }

    @Test
    void anUnknownKeyInTheFileIsWarnedAbout(@TempDir Path directory) throws IOException {
        String text = "steppe:\n  patiense: 1s\n  dataDir: a\n  peers: [b]\n  meta: {c: d}\nprot: 1\n";
        Path file = Files.writeString(directory.resolve("a.yaml"), text);
        SettingsBinder settings = new SettingsBinder("sample", Map.of("steppe.config", file.toString()), Map.of());

        assertThat(settings.unknownKeys(SampleService.SERVICE.options()))
                .satisfiesExactly(
                        first -> assertThat(first).endsWith("did you mean \"steppe.patience\"?"),
                        second -> assertThat(second).endsWith("did you mean \"steppe.port\"?"));
    }

    @Test
    void aTakenPortIsExplained() {
        try (RunningService first = SampleService.SERVICE.start()) {
            assertThatThrownBy(() -> SampleService.SERVICE.start("--port", String.valueOf(first.port())))
                    .isInstanceOf(StartupException.class)
                    .hasMessageContaining("port " + first.port());
        }
    }
}
