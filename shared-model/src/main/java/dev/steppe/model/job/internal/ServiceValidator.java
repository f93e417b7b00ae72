package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Template;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules for the services of a group, or of one of its tasks. */
final class ServiceValidator {
    private static final int MAX_SERVICES = 256;
    private static final int MAX_TAGS = 4_096;
    private static final int MAX_LABELS_LENGTH = 64 * 1024;
    private static final Pattern NAME = Pattern.compile("(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{[^${}]*+}");

    private final Job job;
    private final TaskGroup group;
    private final @Nullable Task task;
    private final Set<String> seen = new HashSet<>();

    private ServiceValidator(Job job, TaskGroup group, @Nullable Task task) {
        this.job = job;
        this.group = group;
        this.task = task;
    }

    static void check(Job job, TaskGroup group, @Nullable Task task, List<Service> services, Problems here) {
        if (services.size() > MAX_SERVICES) {
            here.at("Services").error("at most " + MAX_SERVICES + " are allowed here");
            return;
        }
        checkLabels(services, here);
        here.each("Services", services, new ServiceValidator(job, group, task)::checkService);
        if (task == null) {
            Stream<Service> all =
                    Stream.concat(services.stream(), group.tasks().stream().flatMap(it -> it.services().stream()));
            here.require(
                    all.map(Service::provider).distinct().count() <= 1,
                    "Services",
                    "all services of a group must use the same provider");
        }
    }

    private void checkService(Service service, Problems here) {
        here.require(
                NAME.matcher(VARIABLE.matcher(service.name()).replaceAll("x")).matches(),
                "Name",
                Problems.quote(service.name())
                        + " is not a valid service name (RFC 1123): use at most 63 letters, digits and inner dashes");
        here.require(
                seen.add(service.name() + " " + service.portLabel()),
                "Name",
                "duplicate service: another has the name " + Problems.quote(service.name()) + " and the same port");
        here.require(
                service.address().isEmpty() || service.addressMode().equals("auto"),
                "AddressMode",
                "must be auto when an address is given");
        checkAddress(
                service.addressMode(), service.portLabel(), !service.address().isEmpty(), here);
        checkNameVariables(service.name(), here.at("Name"));
        checkTaskName(service.taskName(), here);

        checkConsul(service, here);
        checkChecks(service, here);
    }

    /** A name that nothing fills in would enter the catalogue as typed. */
    private void checkNameVariables(String name, Problems here) {
        if (task != null && task.templates().stream().anyMatch(Template::envvars)) {
            return; // A template may set any variable.
        }
        VARIABLE.matcher(name)
                .results()
                .map(found -> found.group().substring(2, found.group().length() - 1))
                .filter(variable -> !RuntimeVariables.isSet(variable, job, group, task))
                .forEach(variable -> {
                    String message = "the job sets no variable %s%s%s"
                            .formatted(
                                    Problems.quote(variable),
                                    task == null ? " that a group's service can use" : "",
                                    Spelling.didYouMean(
                                            "NOMAD_" + variable.replaceFirst("^NOMAD_", ""),
                                            RuntimeVariables.OF_GROUP));
                    // A process also inherits some of its agent's variables.
                    if (task != null && !DriverValidator.runsImages(task) && !variable.startsWith("NOMAD_")) {
                        here.warn(message);
                    } else {
                        here.error(message);
                    }
                });
    }

    private void checkChecks(Service service, Problems here) {
        here.require(service.checks().size() <= MAX_SERVICES, "Checks", "at most " + MAX_SERVICES + " are allowed");
        Set<String> names = new HashSet<>();
        here.each("Checks", service.checks(), (check, at) -> {
            ServiceCheckValidator.check(service, check, at);
            warnOfOtherTypesFields(check, at);
            checkTaskName(check.taskName(), at);
            at.require(
                    names.add(check.name()) || task == null,
                    "Name",
                    "duplicate check " + Problems.quote(check.name()) + "; give each check its own name");
            at.require(!check.addressMode().equals("auto"), "AddressMode", "auto is only for services");
            if (!check.portLabel().isEmpty() || !check.addressMode().isEmpty()) {
                String port = check.portLabel().isEmpty() ? service.portLabel() : check.portLabel();
                checkAddress(check.addressMode(), port, !service.address().isEmpty(), at);
            }
        });
    }

    private static void warnOfOtherTypesFields(ServiceCheck check, Problems here) {
        String type = check.type().toLowerCase(Locale.ROOT);
        String why = "the check's type is " + Problems.quote(type);
        boolean http = type.equals("http");
        boolean tls = http || type.equals("grpc");
        here.ignoredIf(!http && !check.path().isEmpty(), "Path", why);
        here.ignoredIf(!http && !check.method().isEmpty(), "Method", why);
        here.ignoredIf(
                !http && !check.protocol().isEmpty() && !check.protocol().equalsIgnoreCase(type), "Protocol", why);
        here.ignoredIf(!http && !check.header().isEmpty(), "Header", why);
        here.ignoredIf(!http && !check.body().isEmpty(), "Body", why);
        here.ignoredIf(!tls && !check.tlsServerName().isEmpty(), "TLSServerName", why);
        here.ignoredIf(!tls && check.tlsSkipVerify(), "TLSSkipVerify", why);
        here.ignoredIf(!type.equals("script") && !check.command().isEmpty(), "Command", why);
        here.ignoredIf(!type.equals("script") && !check.args().isEmpty(), "Args", why);
        here.ignoredIf(!type.equals("grpc") && !check.grpcService().isEmpty(), "GRPCService", why);
        here.ignoredIf(!type.equals("grpc") && check.grpcUseTls(), "GRPCUseTLS", why);
    }

    private void checkAddress(String mode, String port, boolean hasAddress, Problems here) {
        switch (mode) {
            case "", "auto", "host" -> {}
            case "driver" -> here.require(task != null, "AddressMode", "driver is only for the services of a task");
            case "alloc" -> here.require(task == null, "AddressMode", "alloc is only for the services of a group");
            case Service.ALLOC_IPV6 ->
                here.require(
                        task == null
                                && group.networks().stream()
                                        .anyMatch(it ->
                                                !Set.of("", "host", "none").contains(it.mode()))
                                && group.tasks().stream().anyMatch(it -> GroupNetworkRules.isJoinedBy(group, it)),
                        "AddressMode",
                        "alloc_ipv6 is only for the services of a group whose tasks share a bridge or cni network");
            default ->
                here.at("AddressMode")
                        .error(Problems.quote(mode) + " is unknown; use auto, host, driver, alloc or alloc_ipv6");
        }
        if (port.matches("\\d{1,5}") && (task == null || hasAddress || mode.equals("driver"))) {
            here.requireRange("PortLabel", Integer.parseInt(port), 1, 65_535);
        } else if (!port.isEmpty() && !(task == null && port.contains("${"))) {
            checkPortLabel(port, here.at("PortLabel"));
        }
    }

    private void checkPortLabel(String port, Problems here) {
        List<Task> tasks = task == null ? group.tasks() : List.of(task);
        List<String> labels = Stream.concat(
                        group.networks().stream(), tasks.stream().flatMap(it -> it.resources().networks().stream()))
                .flatMap(network -> network.allPorts().stream())
                .map(Network.Port::label)
                .toList();
        if (!labels.contains(port)) {
            here.error("port label " + Problems.quote(port) + " does not exist in the network block"
                    + Spelling.didYouMean(port, labels));
        }
    }

    private void checkTaskName(String name, Problems here) {
        if (!name.isEmpty() && (task == null ? group.task(name).isEmpty() : !name.equals(task.name()))) {
            here.at("TaskName")
                    .error(
                            task == null
                                    ? "the group has no task " + Problems.quote(name)
                                    : "a task's own service cannot name another task");
        }
    }

    private static void checkLabels(List<Service> services, Problems here) {
        List<String> labels = services.stream()
                .flatMap(service -> Stream.of(
                        service.tags(),
                        service.canaryTags(),
                        service.meta().keySet(),
                        service.meta().values(),
                        service.canaryMeta().keySet(),
                        service.canaryMeta().values()))
                .flatMap(Collection::stream)
                .toList();
        here.require(
                labels.size() <= MAX_TAGS
                        && labels.stream().mapToLong(String::length).sum() <= MAX_LABELS_LENGTH,
                "Services",
                "their tags and meta can have at most " + MAX_TAGS + " entries and " + MAX_LABELS_LENGTH
                        + " characters in all");
    }

    private static void checkConsul(Service service, Problems here) {
        SecretsValidator.warnUnlessDefault(service.cluster(), here.at("Cluster"));
        if (service.identity() != null) {
            here.at("Identity").warn("has no effect: a service needs no token to enter the catalogue");
        }
        if (service.enableTagOverride()) {
            here.at("EnableTagOverride").warn("has no effect: only the job sets a service's tags");
        }
        if (!service.taggedAddresses().isEmpty()) {
            here.at("TaggedAddresses").warn("has no effect: the catalogue holds one address for each instance");
        }
    }
}
