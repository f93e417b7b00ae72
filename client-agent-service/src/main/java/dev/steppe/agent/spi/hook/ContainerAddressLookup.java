package dev.steppe.agent.spi.hook;

import dev.steppe.model.allocation.Grant;
import java.util.Map;
import java.util.Optional;

/** Tells a hook how containers are reached, so that the hook need not know their driver. */
public interface ContainerAddressLookup {
    /** The address of the network namespace that the group's containers share, if they have one. */
    Optional<String> addressOf(GroupHookContext group);

    /** That namespace's IPv6 address, if it has one. */
    Optional<String> ipv6AddressOf(GroupHookContext group);

    /** The container port that one of the allocation's ports maps to, for a task with this config. */
    int containerPort(Grant.Port port, Map<String, Object> config);
}
