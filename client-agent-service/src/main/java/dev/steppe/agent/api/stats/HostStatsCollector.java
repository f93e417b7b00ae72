package dev.steppe.agent.api.stats;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.steppe.agent.node.HostHardware;
import dev.steppe.agent.node.LocalNodeDescription;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.model.json.UnixNanos;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import oshi.hardware.CentralProcessor.TickType;
import oshi.hardware.GlobalMemory;
import oshi.software.os.OSFileStore;

/**
 * Measures the machine when asked, and those who ask within a second share one reading. CPU is the mean since the
 * reading before, or since the boot.
 */
@Component
final class HostStatsCollector {
    private final long totalMhz;
    private final Path allocations;
    private long[][] lastTicks = new long[0][];
    private @Nullable HostStats last;

    record HostStats(
            HostMemory memory,
            List<Core> cpu,
            double cpuTicksConsumed,
            List<Disk> diskStats,
            Disk allocDirStats,
            long uptime,
            @UnixNanos Instant timestamp) {}

    record HostMemory(long total, long available, long used, long free) {}

    /** {@code totalTicks} is in MHz, {@code ticksCount} in millions of cycles since the boot, and the rest in percent. */
    record Core(
            String cpu,
            double user,
            double system,
            double idle,
            double total,
            double totalPercent,
            double totalTicks,
            @JsonIgnore double ticksCount) {}

    record Disk(
            String device,
            String mountpoint,
            long size,
            long used,
            long available,
            double usedPercent,
            double inodesUsedPercent) {}

    HostStatsCollector(LocalNodeDescription node, AgentDataDirectory directory) {
        this.totalMhz = node.current().nodeResources().cpu().shares();
        this.allocations = directory.allocations();
    }

    synchronized HostStats read() throws IOException {
        Instant now = Instant.now();
        if (last == null
                || Duration.between(last.timestamp(), now).abs().compareTo(TaskStatsCollector.MIN_SAMPLE_INTERVAL)
                        >= 0) {
            last = measure(now);
        }
        return last;
    }

    private HostStats measure(Instant now) throws IOException {
        List<Core> cores = readCores();
        GlobalMemory memory = HostHardware.hardware().getMemory();
        long available = memory.getAvailable();
        List<Disk> disks = HostHardware.system().getFileSystem().getFileStores(true).stream()
                .map(HostStatsCollector::disk)
                .toList();
        return new HostStats(
                new HostMemory(memory.getTotal(), available, memory.getTotal() - available, available),
                cores,
                cores.stream().mapToDouble(Core::total).average().orElse(0) / 100 * totalMhz,
                disks,
                allocationsDisk(disks),
                HostHardware.system().getSystemUptime(),
                now);
    }

    private List<Core> readCores() {
        long[][] ticks = HostHardware.hardware().getProcessor().getProcessorCpuLoadTicks();
        List<Core> read = new ArrayList<>();
        for (int core = 0; core < ticks.length; core++) {
            long[] before = core < lastTicks.length ? lastTicks[core] : new long[ticks[core].length];
            long[] spent = ticks[core].clone();
            Arrays.setAll(spent, kind -> spent[kind] - before[kind]);
            double idle = share(spent, TickType.IDLE) + share(spent, TickType.IOWAIT);
            double mhz = (double) totalMhz / ticks.length;
            long busyMillis = LongStream.of(ticks[core]).sum()
                    - ticks[core][TickType.IDLE.getIndex()]
                    - ticks[core][TickType.IOWAIT.getIndex()];
            read.add(new Core(
                    "cpu" + core,
                    share(spent, TickType.USER),
                    share(spent, TickType.SYSTEM),
                    idle,
                    100 - idle,
                    100 - idle,
                    (100 - idle) / 100 * mhz,
                    busyMillis / 1000.0 * mhz));
        }
        lastTicks = ticks;
        return read;
    }

    private Disk allocationsDisk(List<Disk> disks) throws IOException {
        var store = Files.getFileStore(allocations);
        long size = store.getTotalSpace();
        long used = size - store.getUnallocatedSpace();
        double inodes = disks.stream()
                .filter(disk -> disk.device().equals(store.name()))
                .mapToDouble(Disk::inodesUsedPercent)
                .findFirst()
                .orElse(0);
        return new Disk(store.name(), "", size, used, store.getUsableSpace(), percent(used, size), inodes);
    }

    private static Disk disk(OSFileStore store) {
        long size = store.getTotalSpace();
        long used = size - store.getFreeSpace();
        double inodes = percent(store.getTotalInodes() - store.getFreeInodes(), store.getTotalInodes());
        return new Disk(
                store.getVolume(), store.getMount(), size, used, store.getUsableSpace(), percent(used, size), inodes);
    }

    private static double share(long[] ticks, TickType kind) {
        return percent(ticks[kind.getIndex()], LongStream.of(ticks).sum());
    }

    private static double percent(long part, long whole) {
        return whole <= 0 ? 0 : 100.0 * part / whole;
    }
}
