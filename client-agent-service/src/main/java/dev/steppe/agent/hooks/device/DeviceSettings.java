package dev.steppe.agent.hooks.device;

import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe")
public record DeviceSettings(
        @Flag(
                "Devices that jobs may ask for: VENDOR/TYPE=PATH or VENDOR/TYPE/MODEL=PATH. Join one device's paths with +.")
        @DefaultValue
        List<String> device,

        @Flag("How many tasks may use each device at once: COUNT, or NAME=COUNT for those of one name or ID.")
        @DefaultValue
        List<String> deviceShares,

        @Flag("The IDs or names of devices that jobs may not have.") @DefaultValue
        List<String> ignoredDevices,

        @Flag("The directories of CDI files, which describe devices. A later one wins.")
        @DefaultValue({"/etc/cdi", "/var/run/cdi"})
        List<String> cdiDirs,

        @Flag("The program that lists NVIDIA cards, if it is installed; empty to offer none.")
        @DefaultValue("nvidia-smi")
        String nvidiaSmi,

        @Flag("The directory of the NVIDIA driver's device nodes.") @DefaultValue("/dev")
        Path nvidiaDeviceDir) {

    private static final Pattern DEVICE = Pattern.compile("([\\w.-]+)/([\\w.-]+)(?:/([^=]+?))?\\s*=\\s*(/.+)");
    private static final Pattern SHARES = Pattern.compile("(?:(.+?)\\s*=\\s*)?0*([1-9]\\d{0,8})");

    public DeviceSettings {
        List<HostDevice> declared = parse(device);
        if (declared.stream().map(HostDevice::id).distinct().count() < declared.size()) {
            throw new StartupException(
                    "--device names one path twice; where devices share a path, put each one's own first");
        }
        for (String entry : deviceShares) {
            Matcher parts = SHARES.matcher(entry.strip());
            if (!parts.matches() || Integer.parseInt(parts.group(2)) > Limits.SHARES_PER_DEVICE) {
                throw new StartupException("--device-shares takes a count from 1 to %d, as in 4 or nvidia/gpu=4, not %s"
                        .formatted(Limits.SHARES_PER_DEVICE, Problems.quote(entry)));
            }
        }
    }

    List<HostDevice> declared() {
        return parse(device);
    }

    /** An entry with a name wins over a bare count, and a later one over an earlier. */
    int sharesOf(HostDevice found) {
        int general = 1;
        int named = 0;
        for (String entry : deviceShares) {
            Matcher parts = SHARES.matcher(entry.strip());
            if (parts.matches() && parts.group(1) == null) {
                general = Integer.parseInt(parts.group(2));
            } else if (parts.matches() && found.isNamed(parts.group(1))) {
                named = Integer.parseInt(parts.group(2));
            }
        }
        return named > 0 ? named : general;
    }

    /** The names in {@code --device-shares} and {@code --ignored-devices}. */
    Stream<String> namesUsed() {
        return Stream.concat(
                        deviceShares.stream()
                                .filter(it -> it.contains("="))
                                .map(it -> it.substring(0, it.lastIndexOf('='))),
                        ignoredDevices.stream())
                .map(String::strip);
    }

    private static List<HostDevice> parse(List<String> entries) {
        return entries.stream().map(DeviceSettings::parse).toList();
    }

    private static HostDevice parse(String entry) {
        Matcher parts = DEVICE.matcher(entry.strip());
        List<String> paths = parts.matches() ? List.of(parts.group(4).split("\\s*\\+\\s*(?=/)", -1)) : List.of();
        if (paths.isEmpty()) {
            throw new StartupException(
                    "--device takes VENDOR/TYPE=PATH with an absolute path, as in acme/fpga=/dev/fpga0, not "
                            + Problems.quote(entry));
        }
        return new HostDevice(
                parts.group(1),
                parts.group(2),
                Objects.requireNonNullElse(parts.group(3), ""),
                paths.getFirst(),
                Map.of(),
                "",
                DeviceAccess.ofNodes(paths.stream()
                        .map(path -> new TaskLaunchRequest.Device(Path.of(path), path, "rw"))
                        .toList()));
    }
}
