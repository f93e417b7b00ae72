package dev.steppe.agent.hooks.service;

import dev.steppe.agent.discovery.check.ServiceAddress;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.ServiceCheck;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * A check with its variables interpolated and its address resolved. After an update, an equal value keeps its runner
 * and its results.
 */
record ResolvedHealthCheck(
        String service, String servicePort, int position, ServiceCheck check, ServiceAddress endpoint) {

    static ResolvedHealthCheck of(
            ServiceOwningGroupOrTask owner, TaskEnvironment environment, Service service, int position) {
        ServiceCheck given = service.checks().get(position);
        UnaryOperator<String> interpolate = environment::interpolate;
        Map<String, List<String>> header = new TreeMap<>(given.header());
        header.replaceAll((_, values) -> values.stream().map(interpolate).toList());
        ServiceCheck check = given.with()
                .name(interpolate.apply(given.name()))
                .type(given.type().toLowerCase(Locale.ROOT))
                .portLabel(interpolate.apply(given.portLabel().isEmpty() ? service.portLabel() : given.portLabel()))
                .protocol(interpolate.apply(given.protocol()).toLowerCase(Locale.ROOT))
                .method(interpolate.apply(given.method()))
                .path(interpolate.apply(given.path()))
                .header(header)
                .body(interpolate.apply(given.body()))
                .grpcService(interpolate.apply(given.grpcService()))
                .tlsServerName(interpolate.apply(given.tlsServerName()))
                .taskName(given.taskName().isEmpty() ? service.taskName() : given.taskName())
                .build();
        return new ResolvedHealthCheck(
                interpolate.apply(service.name()),
                service.portLabel(),
                position,
                check,
                endpoint(owner, environment, service, check));
    }

    private static ServiceAddress endpoint(
            ServiceOwningGroupOrTask owner, TaskEnvironment environment, Service service, ServiceCheck check) {
        if (!check.addressMode().isEmpty()) {
            return owner.resolveAddress(check.addressMode(), check.portLabel());
        }
        // A numeric port uses the service's address mode. A port label is resolved on the host.
        ServiceAddress found = owner.resolveAddress(
                check.portLabel().matches("\\d+") ? service.addressMode() : "host", check.portLabel());
        return service.address().isEmpty()
                ? found
                : new ServiceAddress(environment.interpolate(service.address()), found.port());
    }
}
