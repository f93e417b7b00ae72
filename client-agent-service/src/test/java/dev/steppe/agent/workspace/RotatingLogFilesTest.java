package dev.steppe.agent.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.model.job.LogConfig;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RotatingLogFilesTest {
    @ParameterizedTest
    @CsvSource({"32000, true", "3000000, false"})
    void losesNothingAndCutsOnlyAVeryLongLine(int longestLine, boolean linesAreWhole, @TempDir Path home)
            throws IOException {
        Random random = new Random(1);
        StringBuilder text = new StringBuilder();
        while (text.length() < 5_000_000) {
            text.repeat('x', random.nextInt(longestLine)).append('\n');
        }
        byte[] bytes = text.toString().getBytes(StandardCharsets.UTF_8);
        RotatingLogFiles files = new RotatingLogFiles(home, "out");
        try (OutputStream out =
                files.writer(JsonInput.read(Json.bytes(Map.of("MaxFiles", 20, "MaxFileSizeMB", 1)), LogConfig.class))) {
            for (int at = 0; at < bytes.length; ) {
                int length = Math.min(bytes.length - at, random.nextInt(150_000));
                out.write(bytes, at, length);
                at += length;
            }
        }

        List<String> kept = new ArrayList<>();
        for (long number : files.numbers()) {
            kept.add(Files.readString(files.file(number)));
        }
        assertThat(String.join("", kept).contentEquals(text)).isTrue();
        assertThat(kept.stream().map(String::length)).allMatch(length -> length <= 1 << 20);
        assertThat(kept.stream().allMatch(file -> file.endsWith("\n"))).isEqualTo(linesAreWhole);
    }
}
