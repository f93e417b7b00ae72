package dev.steppe.scheduler.security.access;

import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Tells callers what they may do, so that a client can offer just that. Each route still checks for itself. */
@RestController
final class CapabilityController {
    @GetMapping("/v1/steppe/capabilities")
    List<String> read(ApiRequest query) {
        CallerPermissions rights = query.rights();
        String namespace = query.namespace().equals(ApiRequest.ALL_NAMESPACES) ? "" : query.namespace();
        String name = query.text("name");
        Stream<String> held = Stream.of(AclCapability.values())
                .filter(it -> rights.hasFor(it, namespace, name))
                .map(AclCapability::toString);
        return Stream.concat(Stream.of("management").filter(_ -> rights.isManagement()), held)
                .toList();
    }
}
