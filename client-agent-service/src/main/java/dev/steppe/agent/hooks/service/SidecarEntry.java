package dev.steppe.agent.hooks.service;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.discovery.check.ServiceAddress;
import dev.steppe.model.Problems;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Connect;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Task;
import dev.steppe.model.protocol.Advertisements.Entry;
import dev.steppe.model.protocol.Assignment;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The catalogue's entry for a service's sidecar, at which other sidecars call. It has the service's checks, and one more. */
final class SidecarEntry {
    private SidecarEntry() {}

    /** Empty without a sidecar, and for a service that only calls others. */
    static Optional<Entry> of(ServiceOwningGroupOrTask owner, Service service, Entry ofService) {
        return Sidecar.of(service)
                .filter(sidecar -> !sidecar.servicePort().isEmpty())
                .map(sidecar -> {
                    Connect.SidecarService given =
                            requireNonNull(Connect.read(service, new Problems()).sidecarService());
                    ServiceAddress address = addressOf(owner, service, sidecar);
                    Map<String, String> meta = new TreeMap<>(given.meta().isEmpty() ? ofService.meta() : given.meta());
                    if (!given.meta().isEmpty()) {
                        meta.replaceAll((_, value) -> owner.environment().interpolate(value));
                    }
                    return ofService
                            .with()
                            .name(Sidecar.catalogName(sidecar.service()))
                            .portLabel(sidecar.portLabel())
                            .address(address.host())
                            .port(address.port())
                            .tags(
                                    given.tags().isEmpty()
                                            ? ofService.tags()
                                            : given.tags().stream()
                                                    .map(owner.environment()::interpolate)
                                                    .toList())
                            .meta(meta)
                            .build();
                });
    }

    /** The tasks without which the sidecar cannot serve. A batch job's main tasks may finish one by one. */
    static List<String> neededTasks(Assignment allocation, Service service) {
        String proxy = Sidecar.of(service).map(Sidecar::task).orElse("");
        return allocation.group().tasks().stream()
                .filter(task -> task.name().equals(proxy)
                        || (service.taskName().isEmpty()
                                ? task.lifecycle() == null
                                        && !allocation.job().type().runsToCompletion()
                                : task.name().equals(service.taskName())))
                .map(Task::name)
                .toList();
    }

    static CheckStatus checkOf(List<String> needed, Map<String, ServiceHealth> tasks) {
        ServiceHealth health = needed.stream()
                .map(name -> tasks.getOrDefault(name, ServiceHealth.PENDING))
                .reduce(ServiceHealth.PASSING, ServiceHealth::orWorse);
        return new CheckStatus("sidecar:" + needed.getLast(), "The sidecar and its tasks run", "tasks", health, "", "");
    }

    /** Inside a namespace, the node's loopback address would lead to the caller itself. */
    private static ServiceAddress addressOf(ServiceOwningGroupOrTask owner, Service service, Sidecar sidecar) {
        ServiceAddress onNode = owner.resolveAddress("host", sidecar.portLabel());
        boolean ownAddress =
                !GroupNetworkRules.modeOf(owner.group().assignment().group()).equals(GroupNetworkRules.BRIDGE)
                        && service.addressMode().startsWith("alloc");
        if (ownAddress) {
            return owner.resolveAddress(service.addressMode(), sidecar.portLabel());
        }
        return InetAddress.ofLiteral(onNode.host()).isLoopbackAddress()
                ? owner.resolveAddress("alloc", sidecar.portLabel())
                : onNode;
    }
}
