package dev.steppe.agent.hooks.mesh;

import dev.steppe.model.job.Connect;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.TransparentProxy;
import dev.steppe.model.protocol.Assignment;

/** Turns a sidecar's port labels into the numbers inside its group's network. */
record SidecarPorts(Sidecar sidecar, Assignment allocation) {
    int inbound() {
        return numberOf(sidecar.portLabel());
    }

    /** 0 for a service that only calls others. */
    int service() {
        return numberOf(sidecar.servicePort());
    }

    int outbound() {
        TransparentProxy proxy = sidecar.proxy().transparentProxy();
        return proxy == null || proxy.outboundPort() == 0 ? Sidecar.DEFAULT_OUTBOUND_PORT : proxy.outboundPort();
    }

    int listenerOf(Connect.ExposedPath path) {
        return numberOf(path.listenerPort());
    }

    int targetOf(Connect.ExposedPath path) {
        return path.localPathPort() > 0 ? path.localPathPort() : service();
    }

    int numberOf(String label) {
        return allocation.grant().ports().stream()
                .filter(port -> port.label().equals(label))
                .findFirst()
                .map(port -> port.to() > 0 ? port.to() : port.value())
                .orElse(label.matches("\\d{1,5}") ? Integer.parseInt(label) : 0);
    }
}
