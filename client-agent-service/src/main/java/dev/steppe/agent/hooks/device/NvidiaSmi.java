package dev.steppe.agent.hooks.device;

import dev.steppe.driver.TaskLaunchRequest;
import dev.steppe.model.device.DeviceAttribute;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Lists NVIDIA cards from {@code nvidia-smi -q -x}, the one form of its output that has each card's minor number. */
final class NvidiaSmi {
    static final String VENDOR = "nvidia";
    static final String TYPE = "gpu";

    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final int MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
    private static final int MAX_MESSAGE_LENGTH = 200;
    private static final List<String> OPTIONAL_NODES = List.of("nvidia-uvm", "nvidia-uvm-tools", "nvidia-modeset");

    /** Nomad's attributes, and where each is. Only what stays the same, since a change registers the node again. */
    private static final Map<String, List<String>> ATTRIBUTES = Map.of(
            "memory", List.of("fb_memory_usage/total"),
            "bar1", List.of("bar1_memory_usage/total"),
            "power", List.of("gpu_power_readings/default_power_limit", "power_readings/default_power_limit"),
            "cores_clock", List.of("max_clocks/graphics_clock"),
            "memory_clock", List.of("max_clocks/mem_clock"),
            "display_state", List.of("display_mode"),
            "persistence_mode", List.of("persistence_mode"),
            "architecture", List.of("product_architecture"));

    private NvidiaSmi() {}

    /** A program's name is looked for in {@code PATH}. */
    static Optional<Path> find(String program) {
        Stream<Path> places = program.contains("/")
                ? Stream.of(Path.of(program))
                : Stream.of(Objects.requireNonNullElse(System.getenv("PATH"), "")
                                .split(":"))
                        .filter(directory -> directory.startsWith("/"))
                        .map(directory -> Path.of(directory, program));
        return places.filter(it -> Files.isRegularFile(it) && Files.isExecutable(it))
                .findFirst();
    }

    static List<HostDevice> cards(Path program, Path deviceDirectory) throws IOException {
        Element report = parse(run(program));
        return children(report, "gpu")
                .filter(gpu -> !text(gpu, "uuid").isEmpty())
                .map(gpu -> card(report, gpu, deviceDirectory))
                .toList();
    }

    private static HostDevice card(Element report, Element gpu, Path directory) {
        Map<String, DeviceAttribute> attributes = new TreeMap<>();
        ATTRIBUTES.forEach((name, places) -> places.stream()
                .map(place -> text(gpu, place))
                .filter(value -> !value.isEmpty())
                .findFirst()
                .ifPresent(value -> attributes.put(name, DeviceAttribute.parse(value))));
        Stream.of("driver_version", "cuda_version")
                .filter(name -> !text(report, name).isEmpty())
                .forEach(name -> attributes.put(name, DeviceAttribute.ofText(text(report, name))));
        String minor = text(gpu, "minor_number");
        List<TaskLaunchRequest.Device> nodes = Stream.concat(
                        Stream.of("nvidia" + minor, "nvidiactl"),
                        OPTIONAL_NODES.stream().filter(name -> Files.exists(directory.resolve(name))))
                .map(name -> new TaskLaunchRequest.Device(directory.resolve(name), "/dev/" + name, "rw"))
                .toList();
        return new HostDevice(
                VENDOR,
                TYPE,
                text(gpu, "product_name"),
                text(gpu, "uuid"),
                attributes,
                problemOf(gpu),
                DeviceAccess.ofNodes(nodes));
    }

    private static String problemOf(Element gpu) {
        if (!text(gpu, "minor_number").matches("\\d{1,3}")) {
            return "nvidia-smi gives it no minor number";
        }
        if (text(gpu, "mig_mode/current_mig").equals("Enabled")) {
            return "MIG is enabled, so only its instances can be used; list those in a CDI file";
        }
        if (text(gpu, "compute_mode").equals("Prohibited")) {
            return "its compute mode is Prohibited";
        }
        return text(gpu, "gpu_reset_status/reset_required").equals("Yes") ? "it needs a reset" : "";
    }

    private static byte[] run(Path program) throws IOException {
        Process process = new ProcessBuilder(program.toString(), "-q", "-x")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        // On a thread of its own: a card that hangs can leave the program unkillable.
        FutureTask<byte[]> output = new FutureTask<>(() -> {
            byte[] read = process.getInputStream().readNBytes(MAX_OUTPUT_BYTES);
            process.waitFor();
            return read;
        });
        Thread.ofPlatform().daemon().name("nvidia-smi").start(output);
        try {
            byte[] read = output.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            if (process.exitValue() != 0) {
                String said = new String(read, StandardCharsets.UTF_8)
                        .strip()
                        .lines()
                        .findFirst()
                        .orElse("");
                throw new IOException("nvidia-smi exited with %d: %s"
                        .formatted(
                                process.exitValue(), said.substring(0, Math.min(said.length(), MAX_MESSAGE_LENGTH))));
            }
            return read;
        } catch (TimeoutException | ExecutionException e) {
            throw new IOException("nvidia-smi gave no whole answer in " + TIMEOUT.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        } finally {
            process.destroyForcibly();
        }
    }

    private static Element parse(byte[] xml) throws IOException {
        try {
            DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
            factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            // The report names a DTD that is not installed with it.
            factory.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
            DocumentBuilder builder = factory.newDocumentBuilder();
            builder.setErrorHandler(new DefaultHandler());
            return builder.parse(new ByteArrayInputStream(xml)).getDocumentElement();
        } catch (ParserConfigurationException | SAXException e) {
            throw new IOException("cannot read the report of nvidia-smi: " + e.getMessage(), e);
        }
    }

    /** Empty where the card has no such value, which the report shows as N/A or in brackets. */
    private static String text(Element parent, String path) {
        Stream<Element> found = Stream.of(parent);
        for (String name : path.split("/", -1)) {
            found = found.flatMap(element -> children(element, name));
        }
        return found.map(element -> element.getTextContent().strip())
                .filter(value -> !value.equals("N/A") && !value.startsWith("["))
                .findFirst()
                .orElse("");
    }

    private static Stream<Element> children(Element parent, String name) {
        NodeList all = parent.getChildNodes();
        return IntStream.range(0, all.getLength())
                .mapToObj(all::item)
                .filter(child -> child.getNodeName().equals(name))
                .map(Element.class::cast);
    }
}
