package dev.steppe.agent.node;

import dev.steppe.model.job.Signals;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import oshi.SystemInfo;
import oshi.hardware.CentralProcessor;
import oshi.hardware.HardwareAbstractionLayer;
import oshi.software.os.OperatingSystem;
import oshi.util.GlobalConfig;

/** The host's hardware and operating system. Detection is slow, so all the agents in a JVM share the result. */
public final class HostHardware {
    /** Virtual machines often hide their CPU's frequency. */
    private static final long ASSUMED_MHZ = 2_000;

    private static final SystemInfo SYSTEM = new SystemInfo();

    static {
        // Asking a hung volume for its size would hang the node's statistics.
        String excluded = "oshi.os.linux.filesystem.path.excludes";
        GlobalConfig.set(excluded, GlobalConfig.get(excluded, "") + ",**/volumes/mounts/**,**/volumes/csi/**");
    }

    private HostHardware() {}

    public static HardwareAbstractionLayer hardware() {
        return SYSTEM.getHardware();
    }

    public static OperatingSystem system() {
        return SYSTEM.getOperatingSystem();
    }

    public static int cores() {
        return Runtime.getRuntime().availableProcessors();
    }

    static long mhzPerCore() {
        CentralProcessor cpu = hardware().getProcessor();
        return mhz(cpu.getMaxFreq(), cpu.getProcessorIdentifier().getVendorFreq());
    }

    /** The first of these frequencies, in Hz, that is known. */
    static long mhz(long... candidates) {
        return LongStream.of(candidates)
                .map(hertz -> hertz / 1_000_000)
                .filter(mhz -> mhz > 0)
                .findFirst()
                .orElse(ASSUMED_MHZ);
    }

    static Map<String, String> attributes() {
        String architecture = System.getProperty("os.arch");
        Map<String, String> attributes = new TreeMap<>();
        attributes.put(
                "cpu.arch", Map.of("aarch64", "arm64", "x86_64", "amd64").getOrDefault(architecture, architecture));
        attributes.put("cpu.frequency", String.valueOf(mhzPerCore()));
        attributes.put(
                "cpu.modelname",
                hardware().getProcessor().getProcessorIdentifier().getName());
        attributes.put("cpu.numcores", String.valueOf(cores()));
        attributes.put("cpu.reservablecores", String.valueOf(cores()));
        attributes.put("kernel.arch", architecture.equals("amd64") ? "x86_64" : architecture);
        attributes.put("kernel.name", firstWord(System.getProperty("os.name")).replace("mac", "darwin"));
        attributes.put("kernel.version", System.getProperty("os.version"));
        attributes.put("os.name", firstWord(system().getFamily()));
        attributes.put("os.version", String.valueOf(system().getVersionInfo().getVersion()));
        attributes.put("os.signals", String.join(",", Signals.NAMES));
        attributes.put("unique.hostname", system().getNetworkParams().getHostName());
        return attributes;
    }

    private static String firstWord(String text) {
        return text.split(" ", 2)[0].toLowerCase(Locale.ROOT);
    }
}
