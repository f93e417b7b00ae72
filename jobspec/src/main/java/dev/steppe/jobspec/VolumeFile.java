package dev.steppe.jobspec;

import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;
import static dev.steppe.jobspec.internal.mapping.StanzaSchema.stanza;

import dev.steppe.jobspec.internal.job.PlacementStanzas;
import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.volume.VolumeSpec;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads the specification of a volume, in HCL or the API's JSON, and returns the API's JSON. */
public final class VolumeFile {
    private static final Pattern SIZE =
            Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?) ?(?:([kmgtp])(i?))?b?", Pattern.CASE_INSENSITIVE);

    private static final StanzaSchema TOPOLOGIES =
            stanza().blockList("topology", stanza().dictionary(STRING, "segments"));

    private static final StanzaSchema VOLUME = stanza().optional(
                    STRING, "id=ID", "name", "namespace", "type", "source", "node_id=NodeID", "node_pool")
            .optional(
                    STRING,
                    "plugin_id=PluginID",
                    "external_id=ExternalID",
                    "snapshot_id=SnapshotID",
                    "clone_id=CloneID")
            .optional(STRING, "capacity_min=RequestedCapacityMin", "capacity_max=RequestedCapacityMax")
            .dictionary(STRING, "secrets", "parameters", "context")
            .blockList("capability=RequestedCapabilities", stanza().optional(STRING, "access_mode", "attachment_mode"))
            .blockList("constraint=Constraints", PlacementStanzas.CONSTRAINT)
            .block("mount_options", stanza().optional(STRING, "fs_type=FSType").optional(STRING_LIST, "mount_flags"))
            .block(
                    "topology_request=RequestedTopologies",
                    stanza().block("required", TOPOLOGIES)
                            .block("preferred", TOPOLOGIES)
                            .postProcess(VolumeFile::flattenTopologies));

    private VolumeFile() {}

    /** @throws JobFileException if the text has a mistake or is beyond the limits */
    public static ObjectNode parse(String name, String text) {
        List<String> keys = Stream.of(VolumeSpec.class.getRecordComponents())
                .map(Json::fieldName)
                .toList();
        ObjectNode volume = SpecificationFile.parse(name, text, "volume", VOLUME, keys);
        for (String key : List.of("RequestedCapacityMin", "RequestedCapacityMax")) {
            if (volume.path(key).isString()) {
                volume.put(key, bytes(name, volume.path(key).asString()));
            }
        }
        return volume;
    }

    private static void flattenTopologies(ObjectNode request) {
        for (String key : List.of("Required", "Preferred")) {
            JsonNode block = request.remove(key);
            if (block != null && block.has("Topology")) {
                request.set(key, block.get("Topology"));
            }
        }
    }

    /** {@code 10G} counts in thousands, and {@code 10GiB} in 1,024s. */
    private static long bytes(String file, String size) {
        Matcher parts = SIZE.matcher(size.strip());
        if (parts.matches()) {
            int power =
                    parts.group(2) == null ? 0 : "kmgtp".indexOf(parts.group(2).toLowerCase(Locale.ROOT)) + 1;
            BigDecimal unit = BigDecimal.valueOf(power > 0 && !parts.group(3).isEmpty() ? 1024 : 1000)
                    .pow(power);
            BigInteger bytes = new BigDecimal(parts.group(1)).multiply(unit).toBigInteger();
            if (bytes.bitLength() < Long.SIZE) {
                return bytes.longValue();
            }
        }
        throw new JobFileException(file + ": a capacity is a size such as \"10GiB\", not " + Problems.quote(size));
    }
}
