package dev.steppe.cli.volume;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.terminal.CommandFailedException;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** The {@code -secret} option. */
final class CsiSecretOptions {
    @Option(
            names = "-secret",
            paramLabel = "KEY=VALUE",
            description = "A secret for the plug-in, beside the volume's own.")
    Map<String, String> values = new TreeMap<>();

    ApiPath addTo(ApiPath route) {
        String header = values.entrySet().stream()
                .map(it -> it.getKey() + "=" + it.getValue())
                .collect(Collectors.joining(","));
        if (values.values().stream().anyMatch(it -> it.contains(",")) || !header.matches("[ -~]*")) {
            throw new CommandFailedException(
                    "this -secret travels in a header, so it must be plain ASCII with no comma");
        }
        return values.isEmpty() ? route : route.withHeader("X-Nomad-CSI-Secrets", header);
    }
}
