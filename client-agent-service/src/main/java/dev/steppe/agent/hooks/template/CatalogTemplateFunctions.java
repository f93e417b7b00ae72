package dev.steppe.agent.hooks.template;

import static java.util.Map.entry;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoTypedMap;
import dev.steppe.gotemplate.TemplateStruct;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.Lookup;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The functions that read the catalogue. Consul's heed checks and look beyond the task's namespace; Nomad's do not. */
final class CatalogTemplateFunctions {
    private static final CatalogNode UNKNOWN_YET =
            new CatalogNode("", "", "", "", Map.of(), Map.of(), true, false, List.of(), 0, 0);

    private final TemplateRenderDependencies inputs;

    CatalogTemplateFunctions(TemplateRenderDependencies inputs) {
        this.inputs = inputs;
    }

    void addTo(FunctionRegistry functions) {
        functions.add("service", 1, 2, this::service);
        functions.add("nomadService", 1, 3, this::nomadService);
        functions.add("services", 0, 1, _ -> services(true));
        functions.add("nomadServices", 0, 1, _ -> services(false));
        functions.add("node", 0, 1, this::node);
        functions.add("nodes", 0, 1, this::nodes);
        functions.add(
                "datacenters",
                0,
                1,
                _ -> inputs.read(Lookup.Kind.DATACENTERS, "").datacenters());
    }

    /** Takes {@code tag.name@datacenter~near|statuses}, of which only the name is needed. */
    private List<TemplateStruct> service(FunctionArguments args) {
        String[] parts = (args.size() == 2 ? args.text(0) + "|" + args.text(1) : args.text(0)).split("\\|", 2);
        List<String> statuses =
                List.of((parts.length == 2 ? parts[1] : "passing").strip().split("\\s*,\\s*", -1));
        if (!Set.of("any", "passing", "warning", "critical", "maintenance").containsAll(statuses)) {
            throw args.error("a status is any, passing, warning or critical");
        }
        String[] nameAndDatacenter = parts[0].split("~", 2)[0].split("@", 2);
        return instances(nameAndDatacenter[0], true, nameAndDatacenter.length == 2 ? nameAndDatacenter[1] : "").stream()
                .filter(instance ->
                        nameAndDatacenter.length == 1 || instance.datacenter().equals(nameAndDatacenter[1]))
                .filter(instance -> statuses.contains("any") || statuses.contains(status(instance)))
                .sorted(Comparator.comparing(ServiceInstance::nodeName))
                .map(CatalogTemplateFunctions::toConsulService)
                .toList();
    }

    private List<TemplateStruct> nomadService(FunctionArguments args) {
        if (args.size() == 2 || (args.size() == 3 && args.integer(0) < 0)) {
            throw args.error("takes a name, or a count, a key and a name");
        }
        List<ServiceInstance> all = instances(args.text(args.size() - 1), false, "");
        return (args.size() == 1 ? all : ServiceInstance.choose(all, args.integer(0), args.text(1)))
                .stream().map(CatalogTemplateFunctions::toNomadService).toList();
    }

    private List<ServiceInstance> instances(String taggedName, boolean consul, String datacenter) {
        int dot = taggedName.lastIndexOf('.');
        return inputs
                .read(new Lookup.Query(Lookup.Kind.SERVICE, taggedName.substring(dot + 1), consul, datacenter))
                .instances()
                .stream()
                .filter(instance -> consul || instance.isOffered())
                .filter(instance -> dot < 0 || instance.tags().contains(taggedName.substring(0, dot)))
                .toList();
    }

    private List<TemplateStruct> services(boolean consul) {
        return inputs.read(new Lookup.Query(Lookup.Kind.SERVICE_LIST, "", consul)).services().stream()
                .map(service -> TemplateStruct.of(
                        "Service", entry("Name", service.serviceName()), entry("Tags", service.tags())))
                .toList();
    }

    /** Takes {@code name@datacenter}. Without a name it is the task's own node. */
    private @Nullable TemplateStruct node(FunctionArguments args) {
        String[] parts = (args.size() == 0 ? "" : args.text(0)).split("@", 2);
        Lookup.Answer found =
                inputs.read(new Lookup.Query(Lookup.Kind.NODE, parts[0], true, parts.length == 2 ? parts[1] : ""));
        List<TemplateStruct> services = found.instances().stream()
                .map(CatalogTemplateFunctions::toNodeService)
                .toList();
        // A template such as {{ (node).Node.Address }} must not fail on the pass that only gathers its queries.
        Stream<CatalogNode> nodes = inputs.allAnswered()
                ? found.nodes().stream()
                        .filter(node -> parts.length == 1 || node.datacenter().equals(parts[1]))
                : Stream.of(UNKNOWN_YET);
        return nodes.map(node ->
                        TemplateStruct.of("CatalogNode", entry("Node", toNode(node)), entry("Services", services)))
                .findFirst()
                .orElse(null);
    }

    /** Takes {@code @datacenter~near}. */
    private List<TemplateStruct> nodes(FunctionArguments args) {
        String selector = (args.size() == 0 ? "" : args.text(0)).split("~", 2)[0];
        if (!selector.isEmpty() && !selector.startsWith("@")) {
            throw args.error("takes \"@datacenter\", or nothing");
        }
        return inputs.read(Lookup.Kind.NODE_LIST, selector.replaceFirst("@", "")).nodes().stream()
                .map(CatalogTemplateFunctions::toNode)
                .toList();
    }

    private static TemplateStruct toNode(CatalogNode node) {
        return TemplateStruct.of(
                "Node",
                entry("ID", node.id()),
                entry("Node", node.name()),
                entry("Address", node.address()),
                entry("Datacenter", node.datacenter()),
                entry("TaggedAddresses", GoTypedMap.ofStrings(node.shownAddresses())),
                entry("Meta", GoTypedMap.ofStrings(node.meta())));
    }

    private static TemplateStruct toNodeService(ServiceInstance instance) {
        return TemplateStruct.of(
                "CatalogNodeService",
                entry("ID", instance.consulId()),
                entry("Service", instance.serviceName()),
                entry("Tags", instance.tags().stream().sorted().toList()),
                entry("Meta", GoTypedMap.ofStrings(instance.meta())),
                entry("Port", (long) instance.port()),
                entry("Address", instance.address()));
    }

    private static String status(ServiceInstance instance) {
        return Json.name(instance.health() == ServiceHealth.PENDING ? ServiceHealth.CRITICAL : instance.health());
    }

    private static TemplateStruct toConsulService(ServiceInstance instance) {
        return TemplateStruct.of(
                "HealthService",
                entry("Node", instance.nodeName()),
                entry("NodeID", instance.nodeId()),
                entry("NodeAddress", instance.address()),
                entry("ServiceMeta", GoTypedMap.ofStrings(instance.meta())),
                entry("Address", instance.address()),
                entry("ID", instance.consulId()),
                entry("Name", instance.serviceName()),
                entry("Tags", instance.tags().stream().sorted().toList()),
                entry("Status", status(instance)),
                entry("Port", (long) instance.port()));
    }

    private static TemplateStruct toNomadService(ServiceInstance instance) {
        return TemplateStruct.of(
                "NomadService",
                entry("ID", instance.id()),
                entry("Name", instance.serviceName()),
                entry("Node", instance.nodeId()),
                entry("Address", instance.address()),
                entry("Port", (long) instance.port()),
                entry("Datacenter", instance.datacenter()),
                entry("Tags", instance.tags().stream().sorted().toList()),
                entry("JobID", instance.jobId()),
                entry("AllocID", instance.allocId()));
    }
}
