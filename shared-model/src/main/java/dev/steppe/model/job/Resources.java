package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import java.util.List;

/** What a task claims. CPU is in MHz. {@code networks} is the old place for ports, before groups had them. */
@Withers
public record Resources(
        int cpu,
        int cores,
        @Default("300") int memoryMb,
        int memoryMaxMb,
        int diskMb,
        int iops,
        List<Network> networks,
        List<Object> devices)
        implements ResourcesBuilder.With {}
