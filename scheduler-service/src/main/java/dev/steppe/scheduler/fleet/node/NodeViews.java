package dev.steppe.scheduler.fleet.node;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.model.job.DriverSchema;
import dev.steppe.model.job.Network;
import dev.steppe.model.node.Amount;
import dev.steppe.model.node.DrainRecord;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeResources;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.node.ReservedResources;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ResumableOrderedRows;
import dev.steppe.scheduler.fleet.volume.CsiPluginViews;
import dev.steppe.scheduler.store.schema.node.NodeTable;
import dev.steppe.scheduler.workload.allocation.AllocatedResourceViews;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Nodes as the API shows them. */
public final class NodeViews {

    private NodeViews() {}

    /** @param updateTime when its health last changed, if an event still tells, or else the node's status did */
    @JsonTypeName("NodeDriver")
    public record DriverView(
            boolean detected,
            boolean healthy,
            String healthDescription,
            Map<String, String> attributes,
            Instant updateTime,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            DriverSchema schema) {}

    @JsonTypeName("NodeEvent")
    public record NodeEventView(@JsonUnwrapped Node.Event event, long createIndex) {}

    /** @param networks the node's addresses in the legacy shape */
    @JsonTypeName("NodeResources")
    public record NodeResourcesView(@JsonUnwrapped NodeResources resources, List<Network> networks) {}

    /** A node in a list. The last three fields come only when they are asked for. */
    @JsonTypeName("NodeViewsStub")
    public record NodeListStub(
            String id,
            String name,
            String address,
            String datacenter,
            String nodeClass,
            String nodePool,
            String version,
            boolean drain,
            Node.Eligibility schedulingEligibility,
            NodeStatus status,
            String statusDescription,
            Map<String, DriverView> drivers,
            Map<String, Node.HostVolume> hostVolumes,
            @Nullable DrainRecord lastDrain,
            long createIndex,
            long modifyIndex,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            NodeResourcesView nodeResources,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            ReservedResources reservedResources,

            @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> attributes) {}

    @JsonTypeName("NodeViewsFull")
    public record NodeView(
            @JsonUnwrapped @JsonIgnoreProperties({"Drivers", "Events", "NodeResources", "CSIPlugins"})
            Node node,

            Map<String, DriverView> drivers,
            List<NodeEventView> events,
            NodeResourcesView nodeResources,
            boolean drain,
            long statusUpdatedAt,
            AllocatedResourceViews.Flat resources,
            AllocatedResourceViews.Flat reserved,
            Map<String, CsiPluginViews.PluginInstanceView> csiControllerPlugins,
            Map<String, CsiPluginViews.PluginInstanceView> csiNodePlugins) {}

    /** Clients that know an agent's address dial it first, so it is shown only if the agent serves them. */
    public static NodeView full(Node node) {
        String address = node.attributes().getOrDefault(Node.DIRECT_ADDRESS, "");
        Map<String, String> attributes =
                address.isEmpty() ? node.attributes() : plus(node.attributes(), "nomad.advertise.address", address);
        NodeResourcesView resources = resources(node);
        Amount amount = node.nodeResources().amount();
        return new NodeView(
                node.with()
                        .httpAddr(address)
                        .attributes(attributes)
                        .schedulingEligibility(node.effectiveEligibility())
                        .build(),
                drivers(node),
                node.events().stream().map(NodeViews::event).toList(),
                resources,
                node.drainStrategy() != null,
                node.statusChangedAt().getEpochSecond(),
                new AllocatedResourceViews.Flat(
                        amount.cpu(), 0, amount.memoryMb(), 0, amount.diskMb(), resources.networks()),
                AllocatedResourceViews.Flat.of(node.reservedResources().amount()),
                CsiPluginViews.on(node, true),
                CsiPluginViews.on(node, false));
    }

    /** One page of nodes, with the optional fields that the query asks for. */
    public static Stream<NodeListStub> page(ResumableOrderedRows<Node> nodes, ApiRequest query) {
        boolean resources = query.flag("resources");
        boolean os = query.flag("os");
        return query.page(nodes, node -> stub(node, resources, os), NodeViews::full);
    }

    private static NodeListStub stub(Node node, boolean resources, boolean os) {
        Map<String, String> attributes = node.attributes();
        return new NodeListStub(
                node.id(),
                node.name(),
                attributes.getOrDefault("unique.network.ip-address", ""),
                node.datacenter(),
                node.nodeClass(),
                node.nodePool(),
                attributes.getOrDefault("nomad.version", ""),
                node.drainStrategy() != null,
                node.effectiveEligibility(),
                node.status(),
                node.statusDescription(),
                drivers(node),
                node.hostVolumes(),
                node.lastDrain(),
                node.createIndex(),
                node.modifyIndex(),
                resources ? resources(node) : null,
                resources ? node.reservedResources() : null,
                os ? Map.of("os.name", attributes.getOrDefault("os.name", "")) : Map.of());
    }

    private static Map<String, DriverView> drivers(Node node) {
        Map<String, DriverView> views = new TreeMap<>();
        node.drivers().forEach((name, driver) -> {
            Instant updated = node.statusChangedAt();
            for (Node.Event event : node.events()) {
                updated = name.equals(event.details().get(NodeAvailabilityEvents.DRIVER_DETAIL))
                        ? event.timestamp()
                        : updated;
            }
            views.put(
                    name,
                    new DriverView(
                            driver.detected(),
                            driver.healthy(),
                            driver.healthDescription(),
                            driver.detected()
                                    ? plus(driver.attributes(), "driver." + name, "true")
                                    : driver.attributes(),
                            updated,
                            driver.schema()));
        });
        return views;
    }

    private static NodeEventView event(Node.Event event) {
        Map<String, String> details = new TreeMap<>(event.details());
        long index = Long.parseLong(requireNonNullElse(details.remove(NodeTable.EVENT_INDEX), "0"));
        return new NodeEventView(new Node.Event(event.subsystem(), event.message(), details, event.timestamp()), index);
    }

    private static NodeResourcesView resources(Node node) {
        List<Network> networks = new ArrayList<>();
        for (NodeResources.NodeNetwork network : node.nodeResources().nodeNetworks()) {
            for (NodeResources.Address it : network.addresses()) {
                String cidr = it.address() + (it.family().equals("ipv6") ? "/128" : "/32");
                networks.add(new Network(
                        network.mode(),
                        network.device(),
                        cidr,
                        it.address(),
                        "",
                        NodeResources.NOMINAL_MEGABITS,
                        null,
                        List.of(),
                        List.of()));
            }
        }
        return new NodeResourcesView(node.nodeResources(), networks);
    }

    private static Map<String, String> plus(Map<String, String> map, String key, String value) {
        Map<String, String> extended = new TreeMap<>(map);
        extended.put(key, value);
        return extended;
    }
}
