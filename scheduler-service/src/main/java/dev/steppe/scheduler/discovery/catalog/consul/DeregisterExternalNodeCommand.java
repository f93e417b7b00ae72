package dev.steppe.scheduler.discovery.catalog.consul;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.discovery.catalog.CatalogWrites;
import dev.steppe.scheduler.store.state.Transaction;
import dev.steppe.scheduler.store.writer.Command;
import java.util.List;

/** Removes a service or a check from a machine that has no agent or, if neither is named, the machine with all that is on it. */
record DeregisterExternalNodeCommand(String nodeName, String serviceId, String checkId, CallerPermissions rights)
        implements Command<Long> {
    @Override
    public Long decide(Transaction tx) {
        if (!rights.hasAnywhere(AclCapability.WRITE_SERVICE) || (serviceId.isEmpty() && checkId.isEmpty())) {
            RegisterExternalNodeCommand.requireNodeWrite(rights);
        }
        RegisterExternalNodeCommand.find(tx, nodeName).ifPresent(node -> {
            if (!serviceId.isEmpty()) {
                tx.catalog()
                        .find(ExternalService.instanceId(node.id(), serviceId))
                        .ifPresent(instance -> {
                            rights.require(AclCapability.WRITE_SERVICE, instance.serviceName());
                            tx.delete(instance);
                        });
            } else if (!checkId.isEmpty()) {
                removeCheck(tx, node);
            } else {
                tx.delete(node);
            }
        });
        return CatalogWrites.index(tx);
    }

    private void removeCheck(Transaction tx, CatalogNode node) {
        if (!others(node.checks()).equals(node.checks())) {
            RegisterExternalNodeCommand.requireNodeWrite(rights);
            tx.put(node.withChecks(others(node.checks())));
        }
        for (ServiceInstance instance : tx.catalog().onNode(node.id())) {
            List<CheckStatus> left = others(instance.checks());
            if (!left.equals(instance.checks())) {
                rights.require(AclCapability.WRITE_SERVICE, instance.serviceName());
                tx.put(instance.withChecks(left).withHealth(CheckStatus.worstOf(left)));
            }
        }
    }

    private List<CheckStatus> others(List<CheckStatus> checks) {
        return checks.stream().filter(check -> !check.id().equals(checkId)).toList();
    }
}
