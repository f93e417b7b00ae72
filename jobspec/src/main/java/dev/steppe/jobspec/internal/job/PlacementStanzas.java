package dev.steppe.jobspec.internal.job;

import static dev.steppe.jobspec.internal.mapping.AttributeType.BOOL;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.labelled;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.stanza;

import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The blocks that say where work may run and what it needs there. */
public final class PlacementStanzas {
    /** {@code regexp = "x"} is short for {@code operator = "regexp"} with {@code value = "x"}. */
    private static final List<String> SHORTHANDS =
            List.of("version", "semver", "regexp", "set_contains", "set_contains_all", "set_contains_any");

    public static final StanzaSchema CONSTRAINT = rule().optional(BOOL, "distinct_hosts=distinct_hosts")
            .optional(STRING, "distinct_property=distinct_property");

    static final StanzaSchema AFFINITY = rule().optional(INTEGER, "weight").canonicalDefault(50, "Weight");

    static final StanzaSchema SPREAD = stanza().zeroIfUnset(STRING, "attribute")
            .optional(INTEGER, "weight")
            .blockList("target=SpreadTarget", labelled("Value").zeroIfUnset(INTEGER, "percent"));

    private static final StanzaSchema PORT =
            labelled("Label").zeroIfUnset(INTEGER, "static=Value", "to").zeroIfUnset(STRING, "host_network");

    static final StanzaSchema NETWORK = stanza().zeroIfUnset(STRING, "mode", "device", "cidr=CIDR", "ip=IP", "hostname")
            .optional(INTEGER, "mbits=MBits")
            .block("dns=DNS", stanza().optional(STRING_LIST, "servers", "searches", "options"))
            .block("cni=CNI", stanza().dictionary(STRING, "args").keepingUnknownNames())
            .blockList("port=Ports", PORT)
            .blockList("reserved_ports", PORT)
            .postProcess(PlacementStanzas::sortPorts);

    private static final StanzaSchema DEVICE = labelled("Name")
            .optional(INTEGER, "count")
            .blockList("constraint=Constraints", CONSTRAINT)
            .blockList("affinity=Affinities", AFFINITY)
            .canonicalDefault(1, "Count");

    static final StanzaSchema RESOURCES = stanza().optional(INTEGER, "cpu=CPU", "cores", "disk=DiskMB", "iops=IOPS")
            .optional(INTEGER, "memory=MemoryMB", "memory_max=MemoryMaxMB")
            .blockList("network=Networks", NETWORK)
            .blockList("device=Devices", DEVICE)
            .canonicalDefault(100, "CPU")
            .canonicalDefault(0, "Cores")
            .canonicalDefault(300, "MemoryMB");

    private PlacementStanzas() {}

    private static StanzaSchema rule() {
        StanzaSchema rule = stanza().zeroIfUnset(STRING, "attribute=LTarget", "value=RTarget")
                .optional(STRING, "operator=Operand")
                .defaultValue("=", "Operand")
                .postProcess(PlacementStanzas::expandShorthand);
        SHORTHANDS.forEach(operator -> rule.optional(STRING, operator + "=" + operator));
        return rule;
    }

    private static void expandShorthand(ObjectNode rule) {
        SHORTHANDS.forEach(operator -> expandShorthand(rule, operator, "RTarget"));
        expandShorthand(rule, "distinct_hosts", "RTarget");
        expandShorthand(rule, "distinct_property", "LTarget");
    }

    private static void expandShorthand(ObjectNode rule, String operator, String side) {
        JsonNode operand = rule.remove(operator);
        if (operand != null) {
            rule.put("Operand", operator).put(side, operand.asString());
        }
    }

    private static void sortPorts(ObjectNode network) {
        for (JsonNode port : network.path("Ports")) {
            boolean fixed = port.path("Value").asLong() != 0;
            network.withArrayProperty(fixed ? "ReservedPorts" : "DynamicPorts").add(port);
        }
        network.remove("Ports");
    }
}
