package dev.steppe.kit.monitoring;

import java.nio.file.Path;

/** The free space under a service's data directory. */
public record DataDiskGauge(Path directory) implements GaugeSource {
    public static final String NAME = "steppe.data.disk.free.bytes";

    @Override
    public void read(Sink sink) {
        sink.gauge(NAME, (double) directory.toFile().getUsableSpace());
    }
}
