package dev.steppe.jobspec;

import static dev.steppe.jobspec.internal.mapping.AttributeType.BOOL;
import static dev.steppe.jobspec.internal.mapping.AttributeType.INTEGER;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;

import dev.steppe.jobspec.internal.eval.BareWords;
import dev.steppe.jobspec.internal.eval.EvaluationScope;
import dev.steppe.jobspec.internal.eval.ExpressionEvaluator;
import dev.steppe.jobspec.internal.mapping.BlockDecoder;
import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclDialect;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.jobspec.internal.value.JsonValueConverter;
import dev.steppe.model.json.Json;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Reads the specification of a namespace, a node pool or a quota, in HCL or the API's JSON, and returns the API's JSON. */
public final class SpecificationFile {
    private static final StanzaSchema NAMESPACE = StanzaSchema.stanza()
            .required(STRING, "name")
            .optional(STRING, "description", "quota")
            .dictionary(STRING, "meta")
            .block(
                    "capabilities",
                    StanzaSchema.stanza().optional(STRING_LIST, "enabled_task_drivers", "disabled_task_drivers"))
            .block(
                    "node_pool_config=NodePoolConfiguration",
                    StanzaSchema.stanza().optional(STRING, "default").optional(STRING_LIST, "allowed", "denied"));
    private static final StanzaSchema NODE_POOL = StanzaSchema.stanza()
            .block(
                    "node_pool=NodePool",
                    StanzaSchema.labelled("Name")
                            .optional(STRING, "description")
                            .dictionary(STRING, "meta")
                            .block(
                                    "scheduler_config=SchedulerConfiguration",
                                    StanzaSchema.stanza()
                                            .optional(STRING, "scheduler_algorithm")
                                            .optional(BOOL, "memory_oversubscription_enabled")));

    private static final StanzaSchema REGION_LIMIT = StanzaSchema.stanza()
            .optional(INTEGER, "cpu=CPU", "cores", "memory=MemoryMB", "memory_max=MemoryMaxMB", "disk=DiskMB")
            .blockList("network=Networks", StanzaSchema.stanza().optional(INTEGER, "mbits=MBits"))
            .blockList("device=Devices", StanzaSchema.labelled("Name").required(INTEGER, "count"));
    private static final StanzaSchema QUOTA = StanzaSchema.stanza()
            .required(STRING, "name")
            .optional(STRING, "description")
            .blockList(
                    "limit=Limits",
                    StanzaSchema.stanza()
                            .required(STRING, "region")
                            .optional(INTEGER, "variables_limit")
                            .block("region_limit", REGION_LIMIT));

    private SpecificationFile() {}

    /** @throws JobFileException if the text has a mistake or is beyond the limits */
    public static ObjectNode namespace(String name, String text) {
        return parse(
                name,
                text,
                "namespace",
                NAMESPACE,
                List.of(
                        "Name",
                        "Description",
                        "Quota",
                        "Meta",
                        "Capabilities",
                        "NodePoolConfiguration",
                        "Hash",
                        "CreateIndex",
                        "ModifyIndex"));
    }

    /** @throws JobFileException if the text has a mistake or is beyond the limits */
    public static ObjectNode nodePool(String name, String text) {
        ObjectNode file = parse(
                name,
                text,
                "node pool",
                NODE_POOL,
                List.of("Name", "Description", "Meta", "SchedulerConfiguration", "Hash", "CreateIndex", "ModifyIndex"));
        return file.get("NodePool") instanceof ObjectNode pool ? pool : file;
    }

    /** @throws JobFileException if the text has a mistake or is beyond the limits */
    public static ObjectNode quota(String name, String text) {
        return parse(
                name,
                text,
                "quota",
                QUOTA,
                List.of("Name", "Description", "Limits", "Hash", "CreateIndex", "ModifyIndex"));
    }

    static ObjectNode parse(String name, String text, String kind, StanzaSchema schema, List<String> jsonKeys) {
        try {
            SourceText source = new SourceText(name, text);
            if (source.looksLikeJson()) {
                return fromJson(source, kind, jsonKeys);
            }
            HclBody body = HclParser.parseFile(source, HclDialect.HCL2);
            BareWords.refuse(body);
            HclBody.Block file = new HclBody.Block(new SourceSpan(source, 0, 0), kind, List.of(), body);
            return BlockDecoder.decode(file, schema, EvaluationScope.EMPTY, new ExpressionEvaluator(null));
        } catch (HclError e) {
            throw new JobFileException(e.in(name).getMessage());
        }
    }

    /** Keys may be in any letter case, as in every Go program, or spelt as in HCL. */
    private static ObjectNode fromJson(SourceText source, String kind, List<String> keys) {
        ObjectNode result = Json.object();
        JsonValueConverter.decode(source.text()).asMap().forEach((typed, value) -> {
            String key = keys.stream()
                    .filter(typed.replace("_", "")::equalsIgnoreCase)
                    .findFirst()
                    .orElseThrow(() -> HclError.unknown("a " + kind + " has no field", typed, keys));
            if (result.replace(key, JsonValueConverter.toTree(value)) != null) {
                throw HclError.of(key + " is given twice");
            }
        });
        return result;
    }
}
