package dev.steppe.model.protocol;

import dev.steppe.model.Limits;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.Withers;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.job.Service;
import java.net.InetAddress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A service that no job runs, as it was registered. An empty {@code address} means its node's. */
@Withers
public record ExternalService(
        String id,
        String name,
        String address,
        int port,
        List<String> tags,
        Map<String, String> meta,
        int passingWeight,
        int warningWeight,
        List<CheckStatus> checks)
        implements ExternalServiceBuilder.With {
    public static final int MAX_PER_AGENT = 1_000;
    public static final int MAX_CHECKS = 64;

    private static final int MAX_LABELS = 1_024;
    private static final int MAX_LABELS_LENGTH = 64 * 1024;
    private static final int MAX_SHORT = 65_535;
    private static final Pattern HOST_NAME = Pattern.compile("[\\w-]{1,63}(\\.[\\w-]{1,63})*\\.?");

    /** {@code POST /internal/v1/node/{id}/external-services}: all that is registered with that agent. */
    public record OfAgent(List<ExternalService> services, List<CheckStatus> nodeChecks) {}

    /** What an agent asks a scheduler before it changes a registration: may the caller write all of this? */
    public record WriteRequest(List<String> services, boolean node) {}

    /** Reads the fields that an agent's and the catalogue's registrations share. They differ in {@code nameField}. */
    public static ExternalService read(ConsulJson body, String nameField) {
        String name = body.text(nameField);
        ConsulJson weights = body.object("Weights");
        // Only the agent changes its services' tags, so this has nothing to allow.
        boolean _ = body.flag("EnableTagOverride");
        ExternalService service = new ExternalService(
                body.text("ID", name),
                name,
                body.text("Address"),
                body.number("Port", 0),
                body.texts("Tags"),
                body.pairs("Meta"),
                Math.max(1, weights.number("Passing", 1)),
                weights.number("Warning", 1),
                List.of());
        if (name.isEmpty()) {
            throw Refusal.invalid("Missing service name: set " + nameField);
        }
        return service.validated();
    }

    public ExternalService validated() {
        requireName("a service's name", name);
        requireName("a service's ID", id);
        if (id.startsWith("_nomad-task-")) {
            throw Refusal.invalid("the ID " + Problems.quote(id) + " has the form of a job's service; choose another");
        }
        if (!address.isEmpty()) {
            requireAddress(address);
        }
        if (IntStream.of(port, passingWeight, warningWeight).anyMatch(number -> number < 0 || number > MAX_SHORT)) {
            throw Refusal.invalid("a service's Port and Weights must be between 0 and " + MAX_SHORT);
        }
        requireSmall(tags, meta);
        requireFew(checks);
        return this;
    }

    /** The ID of the instance in the catalogue. */
    public static String instanceId(String nodeId, String id) {
        return "_external-" + nodeId + "-" + id;
    }

    public ServiceInstance on(CatalogNode node) {
        return new ServiceInstance(
                instanceId(node.id(), id),
                name,
                JobKey.DEFAULT_NAMESPACE,
                "",
                "",
                "",
                node.id(),
                node.name(),
                node.datacenter(),
                address.isEmpty() ? node.address() : address,
                port,
                tags,
                meta,
                CheckStatus.worstOf(checks),
                0,
                0,
                Service.Provider.CONSUL,
                checks,
                new ServiceInstance.External(id, address.isEmpty(), passingWeight, warningWeight));
    }

    public static void requireName(String what, String name) {
        if (name.isBlank() || name.length() > Limits.NAME_LENGTH || name.chars().anyMatch(Character::isISOControl)) {
            throw Refusal.invalid("%s must have 1 to %d characters and no control character, but is %s"
                    .formatted(what, Limits.NAME_LENGTH, Problems.quote(name)));
        }
    }

    public static void requireAddress(String address) {
        boolean valid;
        try {
            valid = (address.contains(":") || address.matches("[\\d.]+"))
                    ? !address.matches(".*[\\[%].*|\\d*(\\.\\d*){0,2}")
                            && !InetAddress.ofLiteral(address).isAnyLocalAddress()
                    : address.length() <= 253 && HOST_NAME.matcher(address).matches();
        } catch (IllegalArgumentException _) {
            valid = false;
        }
        if (!valid) {
            throw Refusal.invalid("the Address " + Problems.quote(address)
                    + " must be an IP address or a host name at which others reach it, with no scheme and no port");
        }
    }

    public static void requireSmall(Collection<String> tags, Map<String, String> meta) {
        long length = Stream.of(tags, meta.keySet(), meta.values())
                .flatMap(Collection::stream)
                .mapToLong(String::length)
                .sum();
        if (tags.size() + meta.size() > MAX_LABELS || length > MAX_LABELS_LENGTH) {
            throw Refusal.invalid("tags and meta can have at most %d entries and %d characters in all"
                    .formatted(MAX_LABELS, MAX_LABELS_LENGTH));
        }
    }

    public static void requireFew(Collection<?> checks) {
        if (checks.size() > MAX_CHECKS) {
            throw Refusal.invalid("a service or a node can have at most " + MAX_CHECKS + " checks");
        }
    }
}
