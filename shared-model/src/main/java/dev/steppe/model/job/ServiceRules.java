package dev.steppe.model.job;

import dev.steppe.model.Problems;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules for services and their checks. */
final class ServiceRules {
    private ServiceRules() {}

    static void check(TaskGroup group, @Nullable Task task, List<Service> services, Problems here) {
        here.each(
                "Services",
                services,
                (service, at) -> at.require(
                        service.connect().isEmpty(),
                        "Connect",
                        "Consul Connect is not supported; find services through the catalogue"));
    }
}
