package dev.steppe.kit.guard;

import dev.steppe.kit.OwnAddress;
import dev.steppe.kit.ServerSettings;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Imported by the services that serve the public API. Their settings must include {@link GuardSettings}. */
@Configuration(proxyBeanMethods = false)
public class GuardBeans {
    @Bean
    AclMode aclMode(GuardSettings guard, ServerSettings server) {
        return AclMode.of(guard, server);
    }

    @Bean
    AuditLog auditLog(GuardSettings guard, AclMode acl) {
        return new AuditLog(guard.auditLog(), acl.on());
    }

    @Bean
    Doorman doorman(GuardSettings guard, AclMode acl, OwnAddress address, AuditLog audit) {
        return new Doorman(acl, new Browsers(guard.allowedHosts(), address.host()), audit);
    }
}
